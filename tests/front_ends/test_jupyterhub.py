"""JupyterLab behind JupyterHub's login, proxy and URL prefix."""

import json
import uuid
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import main_job as job
from tests.support.lab import Notebook

pytestmark = pytest.mark.front_ends

LAB_OPTIONS = [
    "--allow-root",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


def test_jupyterhub(page, tmp_path):
    home, port, password = tmp_path / "student", job.free_port(), uuid.uuid4().hex
    job.write_notebook(home / "job.ipynb")
    hub = {"ip": "127.0.0.1", "port": port, "hub_port": job.free_port()}
    settings = {
        "JupyterHub": hub | {"authenticator_class": "dummy", "spawner_class": "simple"},
        "ConfigurableHTTPProxy": {"api_url": f"http://127.0.0.1:{job.free_port()}"},
        "DummyAuthenticator": {"password": password},
        "Spawner": {"args": LAB_OPTIONS, "http_timeout": 120},
        "SimpleLocalProcessSpawner": {"home_dir_template": str(home)},
    }
    Path("hub.json").write_text(json.dumps(settings))
    with job.serving(["jupyterhub", "--config=hub.json"], port) as url:
        job.until(lambda: "is now running" in Path("server.log").read_text())
        page.goto(f"{url}/hub/user-redirect/lab/tree/job.ipynb")
        page.get_by_label("Username").fill("student")
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url("**/user/student/lab/**")
        nb = Notebook(page, home, "job.ipynb")
        nb.run_all()
        expect(nb.box(1)).to_have_value(job.OLD)
        nb.rewrite(1, job.NEW)
        page.screenshot(path="paused.png")
        nb.resume()
        expect(nb.output(2)).to_have_text(job.STEERED)
        nb.wait_until_finished()
        nb.save()
        job.assert_tells_the_story(nb.path, job.OLD, job.NEW)
        page.reload()
        expect(nb.button("Present")).to_be_visible()  # Only the extension's view has buttons.
        page.screenshot(path="reopened.png")
