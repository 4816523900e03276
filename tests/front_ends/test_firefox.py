"""JupyterLab in Firefox. Playwright cannot drive an ordinary Firefox, so this uses Selenium."""

import contextlib
import shutil
import uuid

import pytest

from tests.support import main_job as job
from tests.support.lab import Lab

pytestmark = pytest.mark.front_ends

OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
}
NOTEBOOK = "window.jupyterapp?.shell.currentWidget"


@pytest.fixture
def firefox():
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("--headless")
    for name, value in OFFLINE.items():
        options.set_preference(name, value)
    service = webdriver.FirefoxService(shutil.which("geckodriver"))
    with webdriver.Firefox(options, service) as browser:
        browser.set_window_size(1280, 1100)
        browser.implicitly_wait(90)
        yield browser


@pytest.mark.parametrize("drawn_by", ["extension", "anywidget"])
def test_firefox(firefox, tmp_path, drawn_by):
    from selenium.webdriver import Keys

    def wait_for(condition):
        job.until(lambda: firefox.execute_script(f"return Boolean({condition})"), 90)

    def in_view(path):
        return firefox.find_element("xpath", f"//*[contains(@class, 'reflexnb-run')]//{path}")

    with Lab(tmp_path) as lab, contextlib.ExitStack() as stack:
        if drawn_by == "anywidget":
            stack.enter_context(lab.without_extension())
        name = lab.write(*job.CELLS)
        firefox.get(f"{lab.url}/lab/workspaces/{uuid.uuid4().hex}/tree/{name}?token={lab.token}")
        wait_for(f"{NOTEBOOK}?.sessionContext?.session?.kernel?.status === 'idle'")
        wait_for("!document.querySelector('#jupyterlab-splash')")
        firefox.execute_script("jupyterapp.commands.execute('notebook:run-all-cells')")
        in_view("*[@role='status'][contains(., 'Paused after trial 1')]")
        shown = firefox.execute_script(f"return {NOTEBOOK}.model.toJSON().cells[1].outputs[0].data")
        assert ("application/vnd.jupyter.widget-view+json" in shown) == (drawn_by == "anywidget")
        box = in_view("textarea")
        assert box.get_property("value") == job.OLD
        box.send_keys(Keys.CONTROL, "a")
        box.send_keys(job.NEW)
        assert box.get_property("value") == job.NEW
        firefox.save_screenshot("paused.png")
        in_view("button[starts-with(., 'Resume')]").click()
        wait_for(f"document.body.innerText.includes({job.STEERED!r})")
        firefox.execute_script(f"return {NOTEBOOK}.context.save()")
        job.assert_tells_the_story(lab.folder / name, job.OLD, job.NEW)
        firefox.refresh()
        in_view("*[contains(., 'Solved in trial 2')]")
        wait_for("!document.querySelector('#jupyterlab-splash')")
        firefox.save_screenshot("reopened.png")
