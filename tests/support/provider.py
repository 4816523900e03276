"""A loopback server that speaks Messages, Responses and Chat Completions, faults included."""

import contextlib
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

KEYS = {
    "ANTHROPIC_API_KEY": "anthropic-key-0123456789",
    "OPENAI_API_KEY": "openai-key-0123456789",
    "REFLEXNB_API_KEY": "compatible-key-0123456789",
}
SEALED = "xsk-" + "Ab1" * 12  # Encrypted reasoning that happens to look like a key.
MODELS = ["anthropic:claude-sonnet-5-6", "openai:gpt-6.2-sol", "compatible:some-model"]
_STREAM_HEADERS = {"content-type": "text/event-stream", "transfer-encoding": "chunked"}


@dataclass
class Stream:
    """A reply. `fault` is one of early, empty, drop, stall, garbled, error and failed."""

    text: str = "Hello there."
    stop: str = "end"
    fault: str = ""
    gate: threading.Event | None = None
    """The second half of the reply waits for this."""
    calls: tuple = ()
    """Native tool calls, as (name, arguments)."""
    stop_details: dict | None = None
    piece_seconds: float = 0


@dataclass
class Chunks:
    """A Chat Completions stream, given chunk by chunk."""

    chunks: list


@dataclass
class Status:
    code: int
    message: str = "Something is wrong"
    kind: str = "api_error"
    headers: dict = field(default_factory=dict)
    body: object = None
    """The whole response, in place of the usual error object."""


class Provider(ThreadingHTTPServer):
    request_queue_size = 128  # A whole class may connect at once.

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.headers = [], [], []
        self.paths, self.pages, self.looked_up = [], {}, []
        """Each POST's path; the JSON for a GET of each path; each GET's path and headers."""
        self.answer = lambda body: self.script.pop(0) if self.script else Status(400, "No script")
        self.closing = threading.Event()
        self.environment = KEYS | {
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "REFLEXNB_BASE_URL": f"{self.url}/v1",
        }

    @property
    def prompts(self):
        return [json.dumps(body, ensure_ascii=False) for body in self.requests]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients that are killed or stopped hang up in the middle."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.looked_up.append((self.path, dict(self.headers)))
        page = self.server.pages.get(self.path)
        self._respond(Status(404) if page is None else Status(200, body=page))

    def do_POST(self):
        self.server.paths.append(self.path)
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(body)
        self.server.headers.append(dict(self.headers))
        step = self.server.answer(body)
        with contextlib.suppress(OSError):
            if isinstance(step, Status):
                self._respond(step)
            elif isinstance(step, Chunks):
                self._begin(200, _STREAM_HEADERS)
                self._send(step.chunks)
                self._chunk("")
            else:
                self._stream(Stream(step) if isinstance(step, str) else step)

    def _respond(self, status):
        error = {"type": status.kind, "code": status.kind, "message": status.message}
        body = json.dumps(status.body or {"type": "error", "error": error}).encode()
        headers = {"content-type": "application/json", "content-length": len(body)}
        self._begin(status.code, headers | status.headers)
        self.wfile.write(body)

    def _begin(self, code, headers):
        self.send_response(code)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _stream(self, reply):
        self._begin(200, _STREAM_HEADERS)
        api = {"messages": _messages, "responses": _responses, "completions": _chat}
        pieces = re.findall(r"\s*\S+", reply.text)
        opening, deltas, ending, error = api[urlsplit(self.path).path.rpartition("/")[2]](
            pieces, reply
        )
        half = (len(deltas) + 1) // 2
        if reply.fault != "empty":
            self._send(opening + deltas[:half], reply.piece_seconds)
        while reply.gate and not reply.gate.wait(0.01) and not self.server.closing.is_set():
            pass
        match reply.fault:
            case "":
                self._send(deltas[half:], reply.piece_seconds)
                self._send(ending)
            case "error" | "failed":
                self._send([error])
            case "garbled":
                self._chunk('event: content_block_delta\ndata: {"type": \n\n')
            case "drop" | "stall":
                self.server.closing.wait(10 if reply.fault == "stall" else 0)
                self.close_connection = True
                return
        self._chunk("")

    def _send(self, events, seconds=0):
        for event in events:
            if seconds:
                time.sleep(seconds)
            name = f"event: {event['type']}\n" if "type" in event else ""
            self._chunk(f"{name}data: {json.dumps(event)}\n\n")

    def _chunk(self, text):
        self.wfile.write(f"{len(text.encode()):x}\r\n{text}\r\n".encode())


def _messages(pieces, reply):
    def start(index, **block):
        return {"type": "content_block_start", "index": index, "content_block": block}

    def delta(index, **content):
        return {"type": "content_block_delta", "index": index, "delta": content}

    usage = {"input_tokens": 70, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 10}
    stop = {"end": "end_turn", "length": "max_tokens"}.get(reply.stop, reply.stop)
    calls = [
        event
        for n, (name, arguments) in enumerate(reply.calls, 2)
        for event in (
            start(n, type="tool_use", id=f"call_{n}", name=name, input={}),
            *(delta(n, type="input_json_delta", partial_json=c) for c in json.dumps(arguments)),
        )
    ]
    ending = {"stop_reason": "tool_use" if calls else stop, "stop_details": reply.stop_details}
    return (
        [
            {"type": "message_start", "message": {"usage": usage | {"output_tokens": 1}}},
            start(0, type="thinking", thinking="", signature=""),
            delta(0, type="thinking_delta", thinking="Let me see."),
            delta(0, type="signature_delta", signature=SEALED),
            start(1, type="text", text=""),
        ],
        [delta(1, type="text_delta", text=piece) for piece in pieces],
        [
            *calls,
            {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 50}},
            {"type": "message_stop"},
        ],
        {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
    )


def _responses(pieces, reply):
    details = {"cached_tokens": 20, "cache_write_tokens": 10}
    done = {"usage": {"input_tokens": 100, "output_tokens": 50, "input_tokens_details": details}}
    reason = {"length": "max_output_tokens", "refusal": "content_filter"}.get(reply.stop)
    error = {"code": "server_error", "message": "Overloaded"}
    items = [{"type": "reasoning", "id": "r", "summary": [], "encrypted_content": SEALED}] + [
        {
            "type": "function_call",
            "call_id": f"call_{n}",
            "name": name,
            "arguments": json.dumps(given),
        }
        for n, (name, given) in enumerate(reply.calls, 2)
    ]
    return (
        [{"type": "response.created", "response": {}}, {"type": "response.not_yet_invented"}],
        [{"type": "response.output_text.delta", "delta": piece} for piece in pieces],
        [
            *({"type": "response.output_item.done", "item": item} for item in items),
            {
                "type": "response.incomplete" if reason else "response.completed",
                "response": done | {"incomplete_details": reason and {"reason": reason}},
            },
        ],
        {"type": "response.failed", "response": {"error": error}}
        if reply.fault == "failed"
        else {"type": "error", **error},
    )


def _chat(pieces, reply):
    def chunk(finish=None, **delta):
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    details = {"cached_tokens": 20}
    usage = {"prompt_tokens": 100, "completion_tokens": 50, "prompt_tokens_details": details}
    return (
        [chunk(role="assistant"), chunk(reasoning_content="Let me see.")],
        [chunk(content=piece) for piece in pieces],
        [
            chunk({"end": "stop", "refusal": "content_filter"}.get(reply.stop, reply.stop)),
            {"choices": [], "usage": usage},
        ],
        {"error": {"type": "server_error", "message": "Overloaded"}},
    )
