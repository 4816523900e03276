import pytest

from tests.support.lab import Lab, chromium, find_chromium


@pytest.fixture(scope="session")
def has_chromium():
    if not find_chromium():
        pytest.skip("Chromium is not on PATH, and REFLEXNB_TEST_CHROMIUM does not name it")


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive these tests.
def browser(has_chromium):
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="session")
def lab(has_chromium, tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab")) as started:
        yield started


@pytest.fixture
def page(browser, lab):
    """A test fails if any of its pages asks for anything from another origin."""
    asked = []
    with browser.new_context(viewport={"width": 1280, "height": 1100}) as context:
        context.on("request", lambda request: asked.append(request.url))
        yield context.new_page()
    own = (f"{lab.url}/", f"blob:{lab.url}/", "data:", "file:")
    assert [url for url in asked if not url.startswith(own)] == []


@pytest.fixture
def notebook(lab, page, provider):
    """Opens a notebook of these cells, after one that points the default model at `provider`."""
    opened = []

    def open_notebook(*cells, kernel="ipykernel7", notebook7=False):
        environment = {"REFLEXNB_BASE_URL": f"{provider.url}/v1", "REFLEXNB_MODEL": "scripted"}
        setup = (
            f"%load_ext reflexnb\nimport os, ipykernel\nos.environ.update({environment})\n"
            f"assert ipykernel.__version__[0] == '{kernel[-1]}'"
        )
        opened.append(lab.open(page, lab.write(setup, *cells, kernel=kernel), notebook7))
        return opened[-1]

    yield open_notebook
    for each in opened:
        each.shut_down()
