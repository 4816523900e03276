"""How long a click takes to reach the running loop. The baseline is a kernel_info request."""

import json
import os
import statistics
from importlib.metadata import version
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.measure import Figure
from tests.support.lab import Lab, chromium
from tests.support.scripts import CELL

CLICKS = 20
SETUP = """%load_ext reflexnb
import json, time, reflexnb
from reflexnb.core.steering import Steering
arrived, send = [], Steering.send
Steering.send = lambda self, command: (arrived.append(time.time()), send(self, command))
m = reflexnb.ScriptedModel(["word " * 10**5], delay=0.02)"""
BARE_REQUEST = """async () => {
  const began = performance.now();
  await window.jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestKernelInfo();
  return (performance.now() - began) / 1000;
}"""


def measure() -> list[Figure]:
    kernels = {"installed": f"ipykernel{version('ipykernel').partition('.')[0]}"}
    if "REFLEXNB_TEST_IPYKERNEL6" in os.environ:
        kernels["ipykernel6"] = "ipykernel6"
    figures = []
    with Lab(Path.cwd()) as lab, chromium() as browser:
        for kernel, label in kernels.items():
            cells = SETUP, f"%%reflexion m --keep-going\n{CELL}", "print(json.dumps(arrived))"
            page = browser.new_page()
            nb = lab.open(page, lab.write(*cells, kernel=kernel))
            nb.run_all()
            expect(nb.view).to_contain_text("word")
            page.evaluate(
                "clicked = []; addEventListener('click', () => clicked.push(Date.now()), true)"
            )
            for name in ["Pause", "Resume"] * (CLICKS // 2) + ["Stop"]:
                nb.button(name).click()
            expect(nb.output(2)).to_contain_text("]")
            pairs = zip(
                json.loads(nb.output(2).inner_text()), page.evaluate("clicked"), strict=True
            )
            delay = statistics.median(arrived - clicked / 1000 for arrived, clicked in pairs)
            bare = statistics.median(page.evaluate(BARE_REQUEST) for _ in range(CLICKS))
            figures.append(Figure.milliseconds(f"click to kernel, {label}", delay, bare, 50))
            nb.shut_down()
            page.close()
    return figures
