"""Sends traces to the collector that the environment names. No run ever waits for it."""

import atexit
import logging
import os
import sys
import threading
import time
from collections.abc import Sequence
from functools import cache
from typing import Any

from reflexnb.core import events as e
from reflexnb.core.errors import OptionError
from reflexnb.core.extras import import_extra
from reflexnb.core.log import Log
from reflexnb.running.tracing import Trace

_EXPORTER = "opentelemetry.exporter.otlp.proto.http.trace_exporter"
_BATCH_MILLISECONDS = 200
_PATIENCE_AT_EXIT_SECONDS = 1.0
_UNSENT = "The collector that OTEL_EXPORTER_OTLP_ENDPOINT names has not accepted the last traces."


def trace_if_asked(log: Log) -> None:
    """Call it before the run's first event.

    The variable may be set for another program, so a problem is only a note.
    """
    endpoint = _setting("ENDPOINT")
    is_off = os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true"
    if not endpoint or is_off or os.environ.get("OTEL_TRACES_EXPORTER") == "none":
        return
    try:
        collector = _collector(endpoint)
    except OptionError as error:
        _note_at_the_start(log, str(error))
        return
    if collector.has_failed:
        _note_at_the_start(log, _UNSENT)
    log.listeners.append(Trace(log, collector.tracer))


def _note_at_the_start(log: Log, message: str) -> None:
    def note(event: e.Event) -> None:
        if isinstance(event, e.TrialStarted) and not log.state.replayed:
            log.note(message)

    log.listeners.append(note)


def _setting(name: str) -> str:
    for_traces = os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}")
    return (for_traces or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")).strip()


@cache
def _collector(endpoint: str) -> "_Collector":
    """One for each endpoint. The exporter reads it, and its headers, from the environment."""
    if _setting("PROTOCOL") not in ("", "http/protobuf"):
        raise OptionError(
            "No trace is sent, since reflexnb speaks only OTLP over HTTP. Set "
            "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, and name the collector's HTTP port."
        )
    module = import_extra(_EXPORTER, "otel", "Sending a trace to OTEL_EXPORTER_OTLP_ENDPOINT")
    try:
        return _Collector(module.OTLPSpanExporter())
    except (ValueError, RuntimeError) as error:
        raise OptionError(f"No trace is sent, since an OTEL_ setting is wrong: {error}") from None


class _Collector:
    """Stands between the SDK's batching thread and its exporter, to learn whether spans arrive."""

    def __init__(self, exporter: Any) -> None:
        from importlib.metadata import version

        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        self._exporter, self._sending = exporter, threading.local()
        self._unanswered_since: float | None = None
        self.has_failed = False
        # The exporter would log each retry, and that would be printed in whichever cell is running.
        logging.getLogger(_EXPORTER).addFilter(lambda _: not getattr(self._sending, "now", False))
        resource = Resource.create()
        if str(resource.attributes["service.name"]).startswith("unknown_service"):
            resource = resource.merge(Resource({"service.name": "reflexnb"}))
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        batches = BatchSpanProcessor(self, schedule_delay_millis=_BATCH_MILLISECONDS)
        self._provider.add_span_processor(batches)
        self.tracer = self._provider.get_tracer("reflexnb", version("reflexnb"))
        self._exiting = threading.Event()
        # From Python 3.12 no thread can be started during the exit, so this one waits for it.
        self._last_send = threading.Thread(target=self._send_the_rest, daemon=True)
        self._last_send.start()
        atexit.register(self._exit)

    def export(self, spans: Sequence[Any]) -> Any:
        self._sending.now = True
        self._unanswered_since = self._unanswered_since or time.monotonic()
        result = self._exporter.export(spans)
        self.has_failed = result.name != "SUCCESS"
        if not self.has_failed:
            self._unanswered_since = None
        return result

    def shutdown(self) -> None:
        self._exporter.shutdown()

    def _send_the_rest(self) -> None:
        self._exiting.wait()
        self._provider.force_flush()

    def _exit(self) -> None:
        """Wait briefly for the last spans, unless the collector has been silent for that long."""
        silence = time.monotonic() - (self._unanswered_since or time.monotonic())
        self._exiting.set()
        self._last_send.join(max(_PATIENCE_AT_EXIT_SECONDS - silence, 0))
        if self._unanswered_since:
            print(f"reflexnb: {_UNSENT}", file=sys.stderr)
