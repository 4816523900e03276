"""Locks, encodings and imports, which differ on Windows."""

import ast
import io
import subprocess
import sys
from pathlib import Path

import psutil  # noqa: F401  It must be loaded before a test changes `sys.platform`.

import reflexnb
from reflexnb.journal import files, lines
from reflexnb.journal.store import Store
from reflexnb.models.local import child
from tests.support.scripts import solve

PACKAGE = Path(reflexnb.__file__).parent
TREES = {path: ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}
NOT_ON_WINDOWS = {"fcntl", "resource", "termios", "pwd", "grp", "pty"}


def uses_the_default_encoding(call):
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    keywords = {each.arg: each.value for each in call.keywords}
    texts = [x.value for x in (*call.args, keywords.get("mode")) if isinstance(x, ast.Constant)]
    if "encoding" in keywords:
        return False
    match name:
        case "read_text" | "write_text" if isinstance(call.func, ast.Attribute):
            return len(call.args) <= (name == "write_text")
        case "run" | "Popen" | "check_output":
            return "text" in keywords and ast.unparse(call.func).startswith("subprocess.")
        case "open" | "fdopen":
            is_builtin = isinstance(call.func, ast.Name)
            modes = [x for x in texts if isinstance(x, str) and set(x) <= set("rwaxb+")]
            return "b" not in modes[-1] if modes else is_builtin
    return False


def test_no_text_is_read_or_written_in_the_systems_default_encoding():
    found = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and uses_the_default_encoding(node)
    ]
    assert found == []


def test_only_the_linux_sandbox_imports_what_windows_lacks():
    importers = {
        path.name
        for path, tree in TREES.items()
        for node in tree.body
        if isinstance(node, ast.Import) and NOT_ON_WINDOWS & {each.name for each in node.names}
    }
    assert importers == {"confine.py"}


def test_a_journal_has_one_writer_and_can_be_read_meanwhile():
    solve("Paris", task="Quelle est la capitale de la France? 首都", expect="Paris")
    stored = lines.read(path := Store().find())
    with files.reopen(stored):
        assert files.reopen(stored) is None
        assert lines.read(path).state.plan.task.text.endswith("首都")
    with files.reopen(stored) as file:
        assert file.tell() == stored.size


def test_on_windows_the_local_models_child_waits_for_its_parent_and_not_on_stdin(monkeypatch):
    parent = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(0.3)"])
    statuses = []
    with parent, monkeypatch.context() as patch:
        (stdin := io.StringIO()).close()
        patch.setattr(sys, "stdin", stdin)
        patch.setattr(sys, "platform", "win32")
        patch.setattr(child.os, "_exit", lambda _: statuses.append(parent.poll()))
        child._end_with_parent(parent.pid)
    assert statuses == [0]
