"""No model can fill the kernel's memory with one reply."""

import asyncio
import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reflexnb
from reflexnb import ReflexionError, Reply
from reflexnb.core.records import Message, Progress, Request
from reflexnb.models.dispatch import complete
from reflexnb.models.reply_size import MAX_REPLY_CHARACTERS as LIMIT
from tests.support.provider import MODELS
from tests.support.scripts import CELL

ANTHROPIC, OPENAI, COMPATIBLE = MODELS
TOO_LONG = r"more than 1,000,000 characters.*--max-tokens"
PIECE = "x" * 50_000
HI = Message(role="user", content="Hi")


def event(**content):
    name = f"event: {content['type']}\n" if "type" in content else ""
    return f"{name}data: {json.dumps(content)}\n\n"


def block_delta(**delta):
    return event(type="content_block_delta", index=0, delta=delta)


@pytest.fixture
def endless(provider, monkeypatch):
    """A server that repeats `piece` until its client hangs up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            server.calls += 1
            self.send_response(server.status)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            try:
                while True:
                    self.wfile.write(server.piece.encode())
            except OSError:
                server.hung_up.set()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.status, server.hung_up = 0, 200, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for prefix in ("ANTHROPIC", "OPENAI", "REFLEXNB"):
            monkeypatch.setenv(f"{prefix}_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


ENDLESS = {
    "anthropic text": (ANTHROPIC, 200, block_delta(type="text_delta", text=PIECE)),
    "anthropic thought": (ANTHROPIC, 200, block_delta(type="thinking_delta", thinking=PIECE)),
    "anthropic call": (ANTHROPIC, 200, block_delta(type="input_json_delta", partial_json=PIECE)),
    "anthropic line": (ANTHROPIC, 200, PIECE),
    "anthropic error": (ANTHROPIC, 500, f"{PIECE}\n\n"),
    "openai text": (OPENAI, 200, event(type="response.output_text.delta", delta=PIECE)),
    "openai call": (OPENAI, 200, event(type="response.function_call_arguments.delta", delta=PIECE)),
    "openai items": (OPENAI, 200, event(type="response.output_item.done", item={"id": PIECE})),
    "chat text": (COMPATIBLE, 200, event(choices=[{"delta": {"content": PIECE}}])),
    "chat thought": (COMPATIBLE, 200, event(choices=[{"delta": {"reasoning": PIECE}}])),
    "chat event": (COMPATIBLE, 200, f"data: {PIECE}\n"),
    "chat error": (COMPATIBLE, 500, f"{PIECE}\n\n"),
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_an_endless_reply_is_dropped_and_not_asked_for_again(endless, kind):
    name, endless.status, endless.piece = ENDLESS[kind]
    with pytest.raises(ReflexionError, match=TOO_LONG):
        asyncio.run(reflexnb.model(name).complete(Request(messages=(HI,))))
    assert endless.hung_up.wait(30)
    assert endless.calls == 1


@pytest.mark.parametrize("name", MODELS)
def test_a_very_long_reply_within_the_limit_arrives_whole(provider, name):
    provider.script = [text := "😀" * (LIMIT - 1000)]
    assert asyncio.run(complete(reflexnb.model(name), Request(messages=(HI,)))).text == text


class Own:
    def __init__(self, pieces, streams):
        self.pieces, self.streams, self.said = pieces, streams, []

    async def complete(self, request):
        for piece in self.pieces:
            self.said.append(piece)
            if self.streams:
                request.progress.text(piece)
        return Reply(text="".join(self.said))


def test_an_endless_model_of_your_own_ends_the_run():
    with pytest.raises(ReflexionError, match=f"Own sent {TOO_LONG}") as caught:
        reflexnb.solve(CELL, model=Own(itertools.repeat(PIECE), streams=True))
    assert caught.value.run.status == "error"


@given(
    sizes=st.lists(st.sampled_from([0, 1, LIMIT // 2 - 1, LIMIT // 2, LIMIT]), max_size=5),
    streams=st.booleans(),
)
def test_however_a_reply_is_split_it_is_whole_or_refused_and_no_excess_is_shown(sizes, streams):
    heard, progress = [], Progress()
    progress.text = heard.append
    call = complete(Own(["x" * n for n in sizes], streams), Request(messages=(), progress=progress))
    if sum(sizes) <= LIMIT:
        assert len(asyncio.run(call).text) == sum(sizes)
    else:
        with pytest.raises(ReflexionError, match=TOO_LONG):
            asyncio.run(call)
    assert sum(map(len, heard)) <= LIMIT


@pytest.mark.parametrize(
    ("reply", "fix"),
    [
        (Reply(text=None), r"text is NoneType\. Make it a string"),
        (Reply(text="4", stop="stop"), r"stop='stop'\. Make it end, length or refusal"),
    ],
)
def test_a_malformed_reply_names_the_fix(reply, fix):
    class Odd:
        async def complete(self, request):
            return reply

    with pytest.raises(ReflexionError, match=fix):
        reflexnb.solve(CELL, model=Odd())
