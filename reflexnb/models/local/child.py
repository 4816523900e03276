"""The child process. It fetches a model, and serves it on loopback until its parent exits.

It reads its settings as one line of JSON on stdin, and reports in lines of JSON on stdout.
"""

import json
import os
import select
import sys
import threading
from typing import Any, TextIO

from reflexnb.core.errors import ModelError
from reflexnb.models.local import machine
from reflexnb.models.local.catalog import Source
from reflexnb.sandbox.processes import wait_for_parent

_MOST_CACHE_MIB = 512
# llama.cpp's defaults of 12 and 48 suit a GPU. A CPU pays for every token that is guessed wrong.
_TOKENS_MATCHED, _TOKENS_GUESSED = 5, 7


def main() -> None:
    reports = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    os.dup2(2, 1)  # Keep llama.cpp's own output out of our reports.
    config = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_parent, args=(config["parent"],), daemon=True).start()
    try:
        wanted, slots = [Source(**each) for each in config["sources"]], config["slots"]
        source = _first_available(wanted, slots, reports)
        machine.require_memory(source, slots)
        _report(reports, status=f"Loading {source.label}", fraction=None)
        server = _serve(source, slots, config["key"])
    except Exception as error:  # Without a report, the parent would blame a lack of memory.
        _report(reports, error=_explained(error))
        return
    _report(reports, url=server.listening_address, label=source.label)
    threading.Event().wait()


def _explained(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    fix = " In reflexnb's folder, run pip install --force-reinstall '.[local]'."
    cause = f"{type(error).__name__}: {str(error).rstrip('.')}."
    return f"The local model cannot start. {cause}{fix * isinstance(error, ImportError)}"


def _serve(source: Source, slots: int, key: str) -> Any:
    import xllamacpp

    settings = xllamacpp.CommonParams()
    settings.model.path = str(source.path)
    settings.hostnames, settings.port, settings.api_keys = ["127.0.0.1"], 0, [key]
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = machine.threads()
    settings.n_parallel, settings.n_ctx = slots, slots * source.context_tokens
    settings.n_batch = settings.n_ubatch  # A cancelled call stops only between batches.
    settings.cache_ram_mib = _prompt_cache_mib(source, slots)  # The default takes 8 GB.
    if slots == 1:  # With more, the spare work of a batch goes to the other requests.
        # A repair mostly copies its prompt, so guess the next tokens from there.
        kinds, guesses = xllamacpp.common_speculative_type, settings.speculative.ngram_simple
        settings.speculative.types = [kinds.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        guesses.size_n, guesses.size_m = _TOKENS_MATCHED, _TOKENS_GUESSED
    settings.chat_template = source.chat_template
    settings.ui = False
    try:
        return xllamacpp.Server(settings)
    except RuntimeError:
        raise ModelError(
            f"llama.cpp could not load {source.path}. If the file is damaged, delete it and "
            "download it again."
        ) from None


def _prompt_cache_mib(source: Source, slots: int) -> int:
    """Up to a quarter of the memory that the model leaves free."""
    spare = (machine.free_memory() - source.memory_for(slots)) / 2**20
    return max(source.prompt_cache_mib, min(int(spare / 4), _MOST_CACHE_MIB))


def _first_available(sources: list[Source], slots: int, reports: TextIO) -> Source:
    source, *others = sources
    if source.path.exists():
        return source
    if not source.repo:
        raise ModelError(f"There is no file {source.path}. Check the path after local:.")
    from reflexnb.models.local.fetch import NotServed, fetch

    machine.require_memory(source, slots)
    try:
        fetch(
            source,
            lambda status, fraction: _report(reports, status=status, fraction=fraction),
            lambda note: _report(reports, note=note),
        )
    except NotServed:
        if not others:
            raise
        _report(
            reports, note=f"The hub did not serve {source.label}, so {others[0].label} is used."
        )
        return _first_available(others, slots, reports)
    return source


def _report(reports: TextIO, **message: object) -> None:
    print(json.dumps(message), file=reports)


def _end_with_parent(parent: int) -> None:
    """Exit when stdin closes. Also watch the parent's pid, as a fork may hold the pipe open."""
    if sys.platform == "win32":
        wait_for_parent(parent)  # While a thread reads stdin there, importing NumPy hangs.
    else:
        while os.getppid() == parent and not select.select([0], [], [], 0.5)[0]:
            pass
    os._exit(0)


if __name__ == "__main__":
    main()
