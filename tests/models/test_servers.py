"""Each provider's own ways, against a loopback server that sends its documented replies."""

import asyncio
import json
import socket

import pytest

import reflexnb
from reflexnb import ReflexionError, Usage
from reflexnb.cli.doctor import models as doctor
from reflexnb.core.records import Message, Request
from reflexnb.experiments.arms import build_arms
from reflexnb.models.choice import default_model
from reflexnb.models.prices import cost_on
from reflexnb.models.providers import PROVIDERS
from tests.models.test_providers import ANTHROPIC, COMPATIBLE, OPENAI, ask
from tests.support.provider import Chunks, Status, Stream
from tests.support.scripts import CELL, RIGHT, WRONG

# A model, and the path at which its provider's API begins.
HOSTED = {
    "gemini:gemini-2.5-flash": "/v1beta/openai",
    "mistral:mistral-large-latest": "/v1",
    "deepseek:deepseek-chat": "",
    "openrouter:openai/gpt-4o": "/api/v1",
    "azure:gpt-4.1": "/openai/v1",
}
GEMINI, MISTRAL, DEEPSEEK, OPENROUTER, AZURE = HOSTED
ROWS = {row.name: row for row in PROVIDERS}


@pytest.fixture
def server(provider, monkeypatch):
    """Every provider's address is the loopback server's, and each has a key of its own."""
    for name, path in HOSTED.items():
        row = ROWS[name.partition(":")[0]]
        monkeypatch.setenv(row.url_variable, provider.url + path * (name != AZURE))
        monkeypatch.setenv(row.key_variable, f"key-of-{row.name}-0123456789")
    return provider


def chunk(finish=None, usage=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": usage}


def google_error(code, message, *details):
    return Status(code, body=[{"error": {"code": code, "message": message, "details": details}}])


@pytest.mark.parametrize("name", HOSTED)
def test_each_provider_solves_a_task_with_its_own_key_and_a_known_price(server, name):
    server.script = [RIGHT]
    run = reflexnb.solve(CELL, model=name, max_cost=1)
    assert run.solved
    assert run.usage.cost > 0
    assert server.paths == [f"{HOSTED[name]}/chat/completions"]
    assert server.requests[0]["model"] == name.partition(":")[2]
    key = f"key-of-{name.partition(':')[0]}-0123456789"
    sent = [value for value in server.headers[0].values() if "0123456789" in value]
    assert sent == [key if name == AZURE else f"Bearer {key}"]


@pytest.mark.parametrize("name", HOSTED)
def test_a_missing_key_is_named_and_a_key_does_not_change_the_default(server, monkeypatch, name):
    for variable in ("REFLEXNB_BASE_URL", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(variable)
    assert default_model()[0] == "local"
    monkeypatch.delenv(variable := ROWS[name.partition(":")[0]].key_variable)
    with pytest.raises(ReflexionError, match=f"Set {variable}"):
        ask(name)
    assert not server.looked_up


def test_an_id_that_begins_like_a_provider_still_goes_to_the_base_url(server, monkeypatch):
    assert reflexnb.model("mistral:7b", base_url=server.url).name == "compatible:mistral:7b"
    assert reflexnb.model("mistral:7b").name == "mistral:7b"
    monkeypatch.delenv("MISTRAL_API_KEY")
    assert reflexnb.model("mistral:7b").name == "compatible:mistral:7b"
    assert reflexnb.model("mistral").name == "compatible:mistral"


def test_mistral_sends_content_in_parts_and_rejects_fields_that_it_does_not_know(server):
    extra = {"type": "extra_forbidden", "loc": ["body", "stream_options"]}
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}
    parts = [chunk(content=[thinking]), chunk(content=[{"type": "text", "text": "One"}])]
    server.script = [
        Status(422, body={"object": "error", "message": {"detail": [extra]}}),
        Chunks([*parts, chunk("model_length", content=" two")]),
    ]
    reply, heard = ask(MISTRAL, seed=1)
    assert (reply.text, reply.stop, heard.pieces) == ("One two", "length", ["One", " two"])
    assert not {"seed", "stream_options"} & set(server.requests[1])


@pytest.mark.parametrize(
    "rejection",
    [
        Status(400, body={"object": "error", "message": "System role not supported"}),
        Status(500, "Only user, assistant and tool roles are supported, got system"),
        google_error(400, "Developer instruction is not enabled for models/gemma-3-27b-it"),
    ],
)
def test_a_model_with_no_system_role_is_asked_once_and_gets_the_same_text(server, rejection):
    server.script = [rejection, WRONG, "A lesson.", RIGHT]
    run = reflexnb.solve(CELL, model=COMPATIBLE)
    assert (run.solved, run.usage.calls) == (True, 3)
    (system, first, *rest), accepted, *later = (body["messages"] for body in server.requests)
    assert accepted == [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
    assert [messages[0]["role"] for messages in later] == ["user", "user"]
    assert "has no system role" in run._repr_mimebundle_()["text/plain"]


def test_a_rejection_that_no_change_cures_is_an_error(server):
    server.answer = lambda body: Status(400, "System role not supported")
    with pytest.raises(ReflexionError, match="rejected the request: System role"):
        ask(COMPATIBLE, system="Be brief.")
    assert len(server.requests) == 2


def test_geminis_errors_are_read_from_their_list(server):
    wait = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.2s"}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 115}
    server.script = [google_error(429, "Slow down.", wait), Chunks([chunk("stop", usage)])]
    reply, heard = ask(GEMINI)
    assert heard.retries == [f"{GEMINI}: Slow down (HTTP 429). Try 2 of 4 in 0.2 s."]
    assert reply.usage.output_tokens == 105
    daily = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}
    for error, message in [
        (google_error(429, "You exceeded your current quota", daily, wait), "account's limit"),
        (google_error(400, "API key not valid. Please pass a valid API key."), "GEMINI_API_KEY"),
        (google_error(400, "The input token count (9) exceeds the maximum"), "Shorten"),
    ]:
        server.script = [error]
        with pytest.raises(ReflexionError, match=message):
            ask(GEMINI)


def test_azure_takes_the_portals_url_with_its_query(server, monkeypatch):
    path = "/openai/deployments/mine/chat/completions?api-version=2025-01-01-preview"
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url + path)
    use_other = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    server.answer = lambda body: Status(400, use_other) if "max_tokens" in body else "a"
    ask("azure:mine", max_tokens=9)
    ask(reflexnb.model("compatible:mine", base_url=server.url + path), max_tokens=9)
    assert server.paths == [path] * 3
    assert [body.get("max_completion_tokens") for body in server.requests] == [9, None, 9]
    monkeypatch.delenv("AZURE_OPENAI_ENDPOINT")
    with pytest.raises(ReflexionError, match="set AZURE_OPENAI_ENDPOINT"):
        reflexnb.model(AZURE)


def test_a_reply_that_deepseek_breaks_off_is_asked_for_again(server):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "prompt_cache_hit_tokens": 8}
    server.script = [
        Chunks([chunk("insufficient_system_resource", content="Half")]),
        Chunks([chunk("stop", usage, content="Whole")]),
    ]
    reply, heard = ask(DEEPSEEK)
    assert (reply.text, reply.usage.cache_read_tokens, len(heard.retries)) == ("Whole", 8, 1)


@pytest.mark.parametrize(("own_key", "dollars"), [(False, 0.25), (True, 0.75)])
def test_openrouters_own_figure_is_the_cost(server, own_key, dollars):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "cost": 0.25, "is_byok": own_key}
    usage["cost_details"] = {"upstream_inference_cost": 0.5}
    server.script = [Chunks([chunk("stop", content=RIGHT), {"choices": [], "usage": usage}])]
    assert reflexnb.solve(CELL, model=OPENROUTER).usage.cost == dollars


def test_moderation_is_not_blamed_on_the_key(server):
    metadata = {"reasons": ["harassment"], "flagged_input": "Hi"}
    error = {
        "code": 403,
        "message": 'Your input was flagged for "harassment"',
        "metadata": metadata,
    }
    server.script = [Status(403, body={"error": error}), Status(400, "Filtered", "content_filter")]
    for name, reason in [(OPENROUTER, "harassment"), (AZURE, "Filtered")]:
        with pytest.raises(ReflexionError, match=f"refused the request: .*{reason}.* Reword it"):
            ask(name)


def test_a_compatible_server_that_genai_prices_knows_is_priced_by_its_url():
    def cost(host):  # Building a model connects to nothing.
        model = reflexnb.model("compatible:llama-3.3-70b-versatile", base_url=f"https://{host}/v1")
        return cost_on(model, Usage(input_tokens=1000, output_tokens=1000))

    assert cost("api.groq.com/openai") > 0
    assert cost("models.invalid") is None


@pytest.mark.parametrize(
    ("name", "field", "message"),
    [
        ("ollama:x", "reasoning_effort", '"x" does not support thinking'),
        (AZURE, "reasoning_effort", "Unrecognized request argument supplied: reasoning_effort"),
        (GEMINI, "reasoning_effort", "Thinking level MINIMAL is not supported for this model."),
        (MISTRAL, "reasoning_effort", "reasoning_effort is not enabled for this model"),
        (COMPATIBLE, "reasoning_effort", "('body', 'reasoning_effort'): Input should be 'high'"),
        (OPENAI, "reasoning", "Unsupported parameter: 'reasoning.effort'"),
        (ANTHROPIC, "output_config", "This model does not support the effort parameter."),
    ],
)
def test_an_effort_that_is_rejected_is_left_out_with_a_note(server, name, field, message):
    server.script, model = [Status(400, message), "a", "b", "c"], reflexnb.model(name)
    notes = [ask(model, effort=effort)[1].notes for effort in ("low", "low", "high")]
    assert notes == [[f"{name} rejects that effort, so none was sent."]] * 2 + [[]]
    assert [field in body for body in server.requests] == [True, False, False, True]


def test_a_model_that_thinks_is_not_held_to_a_small_models_limits(server):
    usage = {"prompt_tokens": 1, "completion_tokens": 120}
    only_thinking = Chunks([chunk("length", usage, reasoning_content="Hmm.")])
    server.script = [only_thinking, "A lesson.", "Another.", only_thinking]
    model = reflexnb.model("compatible:reflexnb/Qwen3-4B")
    reply, heard = ask(model, role="reflector")
    assert (reply.text, reply.usage.output_tokens, heard.notes) == ("A lesson.", 170, [])
    ask(model, role="reflector")
    assert "Raise --max-tokens" in ask(model, max_tokens=50)[1].notes[0]
    assert [body["max_tokens"] for body in server.requests] == [120, 2168, 2168, 50]


def test_claudes_limit_grows_with_the_effort_up_to_what_the_server_allows(server):
    levels = {name: {"supported": name != "max"} for name in ("low", "high", "xhigh", "max")}
    server.pages["/v1/models/claude-sonnet-5-6"] = {
        "max_input_tokens": 1_000_000,
        "max_tokens": 50_000,
        "capabilities": {"effort": {"supported": True, "medium": None, **levels}},
    }
    server.answer, model = lambda body: "a", reflexnb.model(ANTHROPIC)
    for effort in ("low", "high", "xhigh", "max"):
        ask(model, effort=effort)
    assert "at most 50,000 tokens" in ask(model, max_tokens=99_000)[1].notes[0]
    sent = [(body["max_tokens"] // 1000, "output_config" in body) for body in server.requests]
    assert sent == [(16, True), (32, True), (50, True), (16, False), (50, False)]
    assert (model.context_tokens, len(server.looked_up)) == (1_000_000, 1)


def test_claude_resumes_after_a_tool_is_edited(server):
    def look_up(word: str) -> str:
        """Look a word up."""
        return "Paris"

    def answer(body):
        has_thinking = '"thinking"' in json.dumps(body["messages"])
        if has_thinking and body["tools"] != server.requests[0]["tools"]:
            return Status(400, "messages.1.content.0: Invalid `signature` in `thinking` block.")
        return server.script.pop(0)

    server.answer = answer
    server.script = [Stream("", calls=[("look_up", {"word": "France"})]), Status(402), "Paris"]
    options = {"model": ANTHROPIC, "tools": [look_up], "expect": "Paris", "replay": True}
    with pytest.raises(ReflexionError, match="Add credit"):
        reflexnb.solve("What is the capital of France?", **options)
    look_up.__doc__ = "Look a country up."
    run = reflexnb.solve("What is the capital of France?", **options)
    assert run.solved
    assert [block["type"] for block in server.requests[-1]["messages"][1]["content"]] == [
        "tool_use"
    ]
    assert "without its earlier thinking" in run._repr_mimebundle_()["text/plain"]


def test_a_task_that_claudes_filter_blocks_is_explained_and_not_tried_again(server):
    details = {"type": "refusal", "category": "cyber", "explanation": "It looks like malware."}
    blocked = Stream("", stop="refusal", stop_details=details)
    server.script = [blocked, WRONG, blocked, RIGHT]
    with pytest.raises(ReflexionError, match=r"cyber, It looks like malware\. Reword it"):
        reflexnb.solve(CELL, model=ANTHROPIC)
    assert len(server.requests) == 1
    run = reflexnb.solve(CELL, model=ANTHROPIC)
    assert run.solved
    assert "refused the reflector's request: cyber" in run._repr_mimebundle_()["text/plain"]


@pytest.mark.parametrize(
    ("entry", "context", "limit"),
    [
        ({"id": "m", "max_model_len": 900}, 900, 800),
        ({"id": "m-2", "aliases": ["m"], "max_context_length": 900}, 900, 800),
        ({"id": "a.gguf", "owned_by": "llamacpp", "meta": {"n_ctx": 900}}, 900, 800),
        ({"id": "m", "context_window": 900, "max_completion_tokens": 70}, 900, 70),
        ({"id": "m", "context_length": 900, "top_provider": {"max_completion_tokens": 7}}, 900, 7),
        ({"id": "other", "max_model_len": 900}, 32_000, 800),
        ({"id": "m", "max_model_len": "big", "context_length": -1}, 32_000, 800),
        ("m", 32_000, 800),
    ],
)
def test_limits_come_from_the_list_of_models(server, entry, context, limit):
    server.pages["/v1/models"], server.script = {"data": [entry]}, ["a"]
    ask(model := reflexnb.model("compatible:m"), max_tokens=800)
    assert (model.context_tokens, server.requests[0]["max_tokens"]) == (context, limit)


def test_the_first_prompt_fits_the_servers_context_unless_the_user_has_set_one(server):
    server.pages["/v1/models"] = {"data": [{"id": "m", "max_model_len": 1500}]}
    server.answer, told = lambda body: "Answer: 4", reflexnb.model("compatible:m")
    told.context_tokens = 32_000
    for model in ("compatible:m", told):
        reflexnb.solve("Is {text} long?", variables={"text": "word " * 1500}, model=model, expect=4)
    assert len(server.prompts[0]) < 6000 < len(server.prompts[1])


def test_geminis_limits_come_from_googles_own_api(server):
    server.pages["/v1beta/models/gemini-2.5-flash"] = {"inputTokenLimit": 1_048_576}
    server.script = ["a"]
    ask(model := reflexnb.model(GEMINI))
    [(_, headers)] = server.looked_up
    assert model.context_tokens == 1_048_576
    assert [name for name, value in headers.items() if "key-of" in value] == ["x-goog-api-key"]


def test_calls_at_the_same_time_share_one_probe_and_one_that_hangs_is_given_up(server, monkeypatch):
    class Hanging(dict):
        def get(self, path):
            server.closing.wait()

    async def three_calls():
        request = Request(messages=(Message(role="user", content="Hi"),))
        return await asyncio.gather(*(model.complete(request) for _ in range(3)))

    monkeypatch.setattr("reflexnb.models.probes.PROBE_SECONDS", 0.3)
    server.pages, server.script, model = Hanging(), ["a"] * 3, reflexnb.model(COMPATIBLE)
    assert [reply.text for reply in asyncio.run(three_calls())] == ["a"] * 3
    assert len(server.looked_up) <= 1


@pytest.mark.parametrize("is_old", [False, True])
def test_ollama_loads_the_model_and_says_what_context_it_got(server, monkeypatch, is_old):
    def answer(body):
        if server.paths[-1] == "/api/generate":
            size = {} if is_old else {"context_length": 32_768}
            server.pages["/api/ps"] = {"models": [{"name": "qwen3:latest", **size}]}
            return Status(200, body={"done": True})
        parameters = {"parameters": "top_k    20\nnum_ctx    8192"}
        return Status(200, body=parameters) if server.paths[-1] == "/api/show" else "a"

    monkeypatch.delenv("REFLEXNB_BASE_URL")
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
    server.answer, server.pages["/api/ps"] = answer, {"models": []}
    for _ in range(2):
        ask(model := reflexnb.model("ollama:qwen3"))
        assert model.context_tokens == (8192 if is_old else 32_768)
    assert server.paths.count("/api/generate") == 1


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        (":9000", "http://127.0.0.1:9000/v1"),
        ('"gpu.invalid"', "http://gpu.invalid:11434/v1"),
        ("[::1]:9000", "http://[::1]:9000/v1"),
        ("https://gpu.invalid/ollama/", "https://gpu.invalid/ollama/v1"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it_and_keeps_stored_runs(monkeypatch, host, url):
    [before] = build_arms("retry", {"model": "ollama:x"})
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert reflexnb.model("ollama:x").base_url == url  # Building a model connects to nothing.
    assert build_arms("retry", {"model": "ollama:x"})[0].labels == before.labels


def test_a_stuck_run_on_ollama_goes_above_its_default_temperature_of_one(server):
    server.answer = lambda body: WRONG
    reflexnb.solve(CELL, model="ollama:x", trials=5)
    assert {body.get("temperature") for body in server.requests} == {None, 1.3}


def test_ollama_that_is_not_running_gets_its_fix_from_a_call_and_from_the_doctor(monkeypatch):
    monkeypatch.setattr("reflexnb.models.retries.FIRST_WAIT", 0.001)
    monkeypatch.setenv("REFLEXNB_MODEL", "ollama:x")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(ReflexionError, match="ollama serve"):
            ask("ollama:x")
        assert ["ollama serve" in finding.fix for finding in doctor.server()] == [True]
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:port")
    with pytest.raises(ReflexionError, match="OLLAMA_HOST holds no valid address"):
        reflexnb.model("ollama:x")


def test_a_host_that_never_takes_the_connection_is_tried_once(monkeypatch):
    monkeypatch.setattr("reflexnb.models.hosted.CONNECT_SECONDS", 0.1)
    # Linux ignores new connections once a listener's queue is full.
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as full,
        socket.create_connection(address := full.getsockname()),
    ):
        model = reflexnb.model("compatible:x", base_url=f"http://127.0.0.1:{address[1]}/v1")
        with pytest.raises(ReflexionError, match=r"x: no connection after 0.1 s. Check that 127"):
            ask(model)
