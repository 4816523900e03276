"""The few lines that an exported file needs in place of the notebook and the sandbox."""

import re
from collections.abc import Sequence

from reflexnb.sandbox.names import bound_names, free_names, parse_or_raise

_SAVED = '''\
def saved(name):
    """A variable as the notebook had it."""

    class Loader(pickle.Unpickler):
        def persistent_load(self, name):
            return globals()[name]  # A class or function of this file.

    path = pathlib.Path(__file__).with_name({!r})
    return Loader(io.BytesIO(pickle.loads(path.read_bytes())[name])).load()'''

_IN_EVENT_LOOP = '''\
def in_event_loop(test):
    """Lets pytest run an async test."""
    return functools.wraps(test)(lambda *args, **named: asyncio.run(test(*args, **named)))'''

_FRESH_DATA = '''\
@pytest.fixture(autouse=True)
def fresh_data(monkeypatch):
    """Each test gets its own copy, so that none sees what another has changed."""
    with contextlib.suppress(TypeError):  # A connection, for one, cannot be copied.
        for name, value in deepcopy({{{}}}).items():
            monkeypatch.setitem(globals(), name, value)'''

_NO_WINDOWS = 'os.environ.setdefault("MPLBACKEND", "Agg")  # A figure opens no window.'
_MODULES = ("asyncio", "contextlib", "functools", "io", "os", "pathlib", "pickle", "pytest")
_FUTURE = re.compile(r"^from __future__ import [\w, ]+$", re.MULTILINE)


def fresh_data(names: Sequence[str]) -> str:
    return _FRESH_DATA.format(", ".join(f'"{name}": {name}' for name in names)) if names else ""


def assembled(header: str, imports: list[str], body: list[str], data_file: str) -> str:
    """The whole file, with the helpers that `body` uses, and the imports that they need."""
    text = "\n\n\n".join(body)
    tree = parse_or_raise(text)
    missing = free_names(tree) - bound_names(tree)
    helpers = [_SAVED.format(data_file)] * bool(data_file)
    helpers += [_IN_EVENT_LOOP] * ("in_event_loop" in missing)
    helpers += ["display = print"] * ("display" in missing)
    draws = re.search(r"matplotlib|seaborn|\.plot\b|\.hist\(", "\n".join([*imports, text]))
    settings = [_NO_WINDOWS] * bool(draws)
    used = missing | free_names(parse_or_raise("\n".join([*settings, *helpers])))
    ours = [f"import {name}" for name in _MODULES if name in used]
    ours += ["from copy import deepcopy"] * ("deepcopy" in used)
    first = [*_FUTURE.findall(text), *ours]
    later = [line for line in dict.fromkeys(imports) if line not in first]
    opening = ["\n".join(lines) for lines in ([header], first + settings + later) if lines]
    return "\n\n\n".join(["\n\n".join(opening), *helpers, _FUTURE.sub("", text)]) + "\n"
