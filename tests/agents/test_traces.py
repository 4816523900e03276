"""Traces, as a collector receives them over OTLP."""

import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import reflexnb
from reflexnb import ReflexionError
from tests.support.scripts import solve, until

QUESTION = {"task": "What does tea cost?", "expect": "350"}
REPLIES = "Action: Finish[free]", "Look it up.", "Action: price[tea]", "Action: Finish[350]"


def price(item: str) -> int:
    return 350


@pytest.fixture
def received(monkeypatch):
    """A function that waits for so many runs, and gives their spans in the order they began."""
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    spans = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                spans.extend(span for scope in resource.scope_spans for span in scope.spans)
            self.send_response(200)
            self.end_headers()

    def wait(runs=1):
        until(lambda: sum(not span.parent_span_id for span in spans) == runs)
        return sorted(spans, key=lambda span: span.start_time_unix_nano)

    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield wait
        server.shutdown()


def attributes(span):
    return {x.key: getattr(x.value, x.value.WhichOneof("value")) for x in span.attributes}


def outline(spans, parent=b"", depth=0):
    for span in (each for each in spans if each.parent_span_id == parent):
        yield "  " * depth + span.name
        yield from outline(spans, span.span_id, depth + 1)


def test_a_run_is_a_trace_without_its_text_and_a_replay_makes_no_calls(received):
    run, _ = solve(*REPLIES, tools=[price], replay=True, **QUESTION)
    solve(tools=[price], replay=True, **QUESTION)
    spans = received(2)
    assert list(outline(spans)) == [
        "invoke_workflow reflexion",
        "  trial 1",
        "    invoke_agent actor",
        "      chat scripted",
        "    invoke_agent evaluator",
        "    invoke_agent reflector",
        "      chat scripted",
        "  trial 2",
        "    invoke_agent actor",
        "      chat scripted",
        "      execute_tool price",
        "      chat scripted",
        "    invoke_agent evaluator",
        "invoke_workflow reflexion",
    ]
    assert attributes(spans[0])["gen_ai.conversation.id"] == run.id
    assert attributes(spans[-1])["reflexnb.replayed"]
    texts = [str(value) for span in spans for value in attributes(span).values()]
    texts += [x.value.string_value for span in spans for y in span.events for x in y.attributes]
    assert not [x for x in texts for word in ("tea", "free", "Look it", "wrong") if word in x]


def test_a_call_has_its_usage_and_under_the_switch_its_masked_messages(
    received, provider, monkeypatch
):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    provider.script = ["Answer: 350"]
    task = f"What does tea cost? My key is {provider.environment['OPENAI_API_KEY']}"
    reflexnb.solve(task, expect="350", model="anthropic:claude-sonnet-5-6")
    call = attributes(next(span for span in received() if span.name == "chat claude-sonnet-5-6"))
    assert (call["gen_ai.operation.name"], call["gen_ai.provider.name"]) == ("chat", "anthropic")
    assert (call["gen_ai.usage.input_tokens"], call["gen_ai.usage.output_tokens"]) == (100, 50)
    asked = json.loads(call["gen_ai.input.messages"])[-1]
    assert asked["parts"][0]["content"] == "What does tea cost? My key is [secret]"
    assert json.loads(call["gen_ai.output.messages"])[0]["parts"][0]["content"] == "Answer: 350"


def test_an_error_marks_the_call_and_the_run(received):
    with pytest.raises(ReflexionError):
        solve(**QUESTION)
    failed = [span.name for span in received() if span.status.code == span.status.STATUS_CODE_ERROR]
    assert failed == ["invoke_workflow reflexion", "chat scripted"]


def test_a_collector_that_never_answers_holds_up_neither_the_run_nor_the_exit(monkeypatch):
    script = """
import reflexnb
print(reflexnb.solve("Say 1.", expect="1", model=reflexnb.ScriptedModel("1")).status)
"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "3600")
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=25)
    assert (done.returncode, done.stdout.strip()) == (0, b"solved")
    assert done.stderr.decode().strip().endswith("has not accepted the last traces.")


def test_without_the_extra_the_run_goes_on_and_gives_the_pip_command(received, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.exporter.otlp.proto.http.trace_exporter", None)
    run, _ = solve("350", **QUESTION)
    assert run.solved
    assert "pip install '.[otel]'" in run._repr_mimebundle_()["text/plain"]
