"""Checks that Jupyter has the extension, and that its kernels can run and steer a cell."""

import ast
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from reflexnb.cli.doctor.finding import Finding, install
from reflexnb.cli.doctor.installation import version_of

KERNEL_SECONDS = 60

_LIVE_VIEW = ("anywidget", "@jupyter-widgets/jupyterlab-manager")
_HAS_REFLEXNB = "import importlib.util as u, sys; sys.exit(not u.find_spec('reflexnb'))"
_HAS_TAP = (
    "bool(__import__('importlib').import_module('reflexnb.notebook.tap')"
    ".for_kernel(get_ipython().kernel))"
)


def extension() -> Iterator[Finding]:
    from jupyter_core.paths import jupyter_config_path, jupyter_path

    if not (lab := version_of("jupyterlab")):
        yield Finding("warning", "JupyterLab is not installed in this Python.", install("lab"))
        return
    if lab.partition(".")[0] != "4":
        yield Finding("warning", f"JupyterLab is {lab}; the extension needs 4.", install("lab"))
        return
    disabled: dict[str, bool] = {}
    for folder in reversed(jupyter_config_path()):
        off = _json_in(Path(folder, "labconfig", "page_config.json")).get("disabledExtensions", {})
        disabled |= off if isinstance(off, dict) else dict.fromkeys(off, True)
    for name in ("reflexnb", *_LIVE_VIEW):
        places = (Path(folder, name, "package.json") for folder in jupyter_path("labextensions"))
        if not (found := next(filter(Path.exists, places), None)):
            fix = f"{install()} --force-reinstall"
            yield Finding("warning", f"JupyterLab {lab} does not find {name}.", fix)
        elif disabled.get(name):
            fix = f"Run: jupyter labextension enable {name}"
            yield Finding("warning", f"{name} is disabled in JupyterLab.", fix)
        elif name == "reflexnb":
            version = _json_in(found).get("version")
            text = f"JupyterLab {lab} has reflexnb {version}"
            if version == version_of("reflexnb"):
                yield Finding("ok", f"{text}.")
            else:
                fix = f"Delete {found.parent}. {install()}"
                yield Finding("warning", f"{text}, which is not the package's version.", fix)


def _json_in(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}


def kernels() -> Iterator[Finding]:
    from jupyter_client.kernelspec import KernelSpecManager

    specs = KernelSpecManager().get_all_specs()
    commands = {name: spec["spec"] for name, spec in sorted(specs.items())}
    pythons = {n: spec for n, spec in commands.items() if spec["language"].lower() == "python"}
    if not pythons:
        yield Finding("problem", "Jupyter finds no Python kernel.", install())
    with ThreadPoolExecutor() as pool:
        yield from pool.map(_kernel, pythons, pythons.values())


def _kernel(name: str, spec: dict[str, Any]) -> Finding:
    command: list[str] = spec["argv"]
    # Do not run a custom launcher: it might download packages or log in to another machine.
    if "-m" not in command or not Path(command[0]).name.lower().startswith("python"):
        return Finding("warning", f"`{name}` has a launcher of its own, and was not checked.")
    python = command[: command.index("-m")]
    major, minor = sys.version_info[:2]
    if python[0] in ("python", f"python{major}", f"python{major}.{minor}"):
        python[0] = sys.executable  # As Jupyter does.
    # Only the kernel that a new notebook gets has to work.
    grade: Any = "problem" if name == "python3" else "warning"
    try:
        with tempfile.TemporaryDirectory() as empty:  # In a clone, the import always works.
            lacks_it = subprocess.run(
                [*python, "-c", _HAS_REFLEXNB],
                cwd=empty,
                env={**os.environ, **spec["env"]},
                capture_output=True,
                timeout=KERNEL_SECONDS,
                check=False,
            ).returncode
    except (OSError, subprocess.TimeoutExpired):
        fix = f"Run: jupyter kernelspec remove {name}"
        return Finding(grade, f"`{name}` names {python[0]}, which does not start.", fix)
    if lacks_it:
        program = " ".join(word for word in python if not word.startswith("-X"))
        return Finding(grade, f"`{name}` lacks reflexnb.", install(python=program))
    return Finding("ok", f"`{name}` has reflexnb.")


def clicks() -> Iterator[Finding]:
    """Check that clicks in the view reach a running cell.

    That relies on a private attribute (see notebook/tap.py), so we test it in a real kernel.
    """
    if not (version := version_of("ipykernel")):
        yield Finding("problem", "ipykernel is not installed.", install())
        return
    fix = "Run: pip install --upgrade 'ipykernel>=6.29,<8' pyzmq"
    try:
        answer = _in_a_kernel(_HAS_TAP)
    except (RuntimeError, TimeoutError) as error:
        yield Finding("problem", f"ipykernel {version} does not start: {error}.", fix)
        return
    if answer["status"] != "ok":
        cause = f"{answer['ename']}: {answer['evalue']}"
        yield Finding("problem", f"reflexnb fails in ipykernel {version}. {cause}", install())
    elif ast.literal_eval(answer["data"]["text/plain"]):
        yield Finding("ok", f"They reach a running cell on ipykernel {version}.")
    else:
        text = f"They cannot reach a running cell on ipykernel {version}, so pauses use input()."
        yield Finding("warning", text, fix)


def _in_a_kernel(expression: str) -> Any:
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import KernelManager

    # With no kernelspec folders to search, Jupyter starts this Python's own ipykernel.
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        manager.start_kernel(
            cwd=empty,
            env={**os.environ, "IPYTHONDIR": empty},  # Skips the user's start-up files.
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        client = manager.client()
        try:
            client.start_channels()
            client.wait_for_ready(KERNEL_SECONDS)
            reply = client.execute_interactive(
                "", user_expressions={"it": expression}, timeout=KERNEL_SECONDS
            )
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
    return reply["content"]["user_expressions"]["it"]
