import os
from importlib.metadata import version

import pytest

from tests.support.lab import TIMEOUT_MS, Lab, chromium, find_chromium

VIEWPORT = {"width": 1280, "height": 1100}
PASSED = pytest.StashKey()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    item.stash[PASSED] = False
    yield
    item.stash[PASSED] = True


@pytest.fixture(scope="session")
def has_chromium():
    if not find_chromium():
        pytest.skip("Chromium is not on PATH, and REFLEXNB_TEST_CHROMIUM does not name it")


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive these tests.
def context(has_chromium):
    with chromium() as browser:
        context = browser.new_context(viewport=VIEWPORT)
        context.set_default_timeout(TIMEOUT_MS)
        yield context


@pytest.fixture(scope="session")
def lab(has_chromium, tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab")) as started:
        yield started


@pytest.fixture
def page(context, lab, request):
    """A test fails if any of its pages asks for anything from another origin.

    Loading JupyterLab is half of a test's time, so tests marked `shares_page` reuse one page.
    """
    asked = []

    def note(sent):
        asked.append(sent.url)

    context.on("request", note)
    page = context.pages[0] if context.pages else context.new_page()
    yield page
    context.remove_listener("request", note)
    is_wanted = request.node.get_closest_marker("shares_page") and page.viewport_size == VIEWPORT
    if not (is_wanted and request.node.stash.get(PASSED, False) and lab.tidy(page)):
        for each in context.pages:
            each.close()
    own = (f"{lab.url}/", f"blob:{lab.url}/", "data:", "file:")
    assert [url for url in asked if not url.startswith(own)] == []


@pytest.fixture
def notebook(lab, page, provider):
    """Opens a notebook of these cells, after one that points the default model at `provider`."""
    opened = []

    def open_notebook(*cells, kernel="installed", notebook7=False):
        if kernel == "ipykernel6" and "REFLEXNB_TEST_IPYKERNEL6" not in os.environ:
            pytest.skip("REFLEXNB_TEST_IPYKERNEL6 does not name a folder that holds ipykernel 6")
        environment = {"REFLEXNB_BASE_URL": f"{provider.url}/v1", "REFLEXNB_MODEL": "scripted"}
        major = "6" if kernel == "ipykernel6" else version("ipykernel").partition(".")[0]
        setup = (
            f"%load_ext reflexnb\nimport os, ipykernel\nos.environ.update({environment})\n"
            f"assert ipykernel.__version__.startswith('{major}.')"
        )
        name, is_loaded = lab.write(setup, *cells, kernel=kernel), page.url.startswith(lab.url)
        opened.append(lab.open_in(page, name) if is_loaded else lab.open(page, name, notebook7))
        return opened[-1]

    yield open_notebook
    for each in opened:
        each.shut_down()
