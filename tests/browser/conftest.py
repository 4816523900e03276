import pytest

from tests.support.lab import Lab, chromium, find_chromium


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("Chromium is not on PATH, and REFLEXNB_TEST_CHROMIUM does not name it")
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab")) as started:
        yield started


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 1100}) as context:
        yield context.new_page()


@pytest.fixture
def notebook(lab, page, provider):
    """Opens a notebook of these cells, after one that points the default model at `provider`."""
    opened = []

    def open_notebook(*cells, kernel="ipykernel7"):
        environment = {"REFLEXNB_BASE_URL": f"{provider.url}/v1", "REFLEXNB_MODEL": "scripted"}
        setup = (
            f"%load_ext reflexnb\nimport os, ipykernel\nos.environ.update({environment})\n"
            f"assert ipykernel.__version__[0] == '{kernel[-1]}'"
        )
        opened.append(lab.open(page, lab.write(setup, *cells, kernel=kernel)))
        return opened[-1]

    yield open_notebook
    for each in opened:
        each.shut_down()
