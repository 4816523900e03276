"""The starter notebook, in a new environment that has Colab's versions of the Jupyter packages."""

import json
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.front_ends

ROOT = Path(__file__).parents[2]
# From pip-freeze.txt in googlecolab/backend-info. Colab's kernel has these imported as it starts,
# or its page depends on them, so the installation must leave them alone.
PINS = [
    "ipykernel==6.17.1", "ipython==7.34.0", "ipywidgets==7.7.1", "jupyter_client==7.4.9",
    "psutil==5.9.5", "pyzmq==27.0.2", "traitlets==5.7.1",
]  # fmt: skip
SOLUTION = "def clean_price(t): return None if t == 'n/a' else float(t.strip('$').replace(',', ''))"


@pytest.mark.timeout(900)
def test_it_installs_the_wheel_beside_colabs_pins_and_runs(provider, tmp_path, monkeypatch):
    python = str(tmp_path / "colab/bin/python")
    subprocess.run(["uv", "venv", "-q", "--seed", "-p", sys.executable, "colab"], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "-p", python, *PINS], check=True)
    subprocess.run([python, "-m", "pip", "wheel", "-q", "--no-deps", ROOT], check=True)
    (spec := tmp_path / "kernels/colab").mkdir(parents=True)
    argv = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (spec / "kernel.json").write_text(json.dumps({"argv": argv, "display_name": "Colab"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.delenv("PYTHONPATH", raising=False)

    provider.script = ["def clean_price(t): return float(t)", "A lesson.", SOLUTION]
    notebook = nbformat.read(ROOT / "colab/start.ipynb", 4)
    NotebookClient(notebook, kernel_name="colab").execute()
    nbformat.write(notebook, "done.ipynb")
    assert "Solved in trial 2" in notebook.cells[-3].outputs[0].data["text/html"]
    assert notebook.cells[-1].outputs[0].data["text/plain"] == "2499.99"
    installed = subprocess.check_output([python, "-m", "pip", "freeze"], text=True)
    assert set(PINS) <= set(installed.split())
