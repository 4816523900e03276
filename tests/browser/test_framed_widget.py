"""The run's widget in a frame, which is where Colab and VS Code put it."""

import pytest
from playwright.sync_api import expect

from reflexnb.notebook.widget import RunWidget
from reflexnb.views.bundle import RUN_TYPE
from tests.support.contrast import LOWEST_CONTRAST
from tests.support.scripts import RIGHT, WRONG, solve

pytestmark = pytest.mark.browser

# Colab's widget manager sets this one variable of Jupyter's, and the rest stay light.
DARK_COLAB = """
:root { --jp-ui-font-color0: #000; --jp-layout-color0: #fff; --jp-layout-color1: #fff }
:root { --jp-ui-font-color1: #e3e3e3; background: #282828; overflow: hidden }
"""
AS_IN_VSCODE = "() => { window.parent = window; document.body.dataset.vscodeThemeKind = 'dark' }"
DRAW = """async ([script, events]) => {
  const url = URL.createObjectURL(new Blob([script], {type: "text/javascript"}));
  const heard = {};
  const model = {on: (name, listener) => heard[name] = listener, send() {}};
  (await import(url)).default.render({model, el: document.body});
  heard["msg:custom"]({first: 0, events});
}"""


def test_the_view_is_legible_and_ignores_its_frames_height(context):
    run, _ = solve(WRONG, "A lesson.", RIGHT)
    unfinished = run._repr_mimebundle_()[RUN_TYPE]["events"][:-1]
    with context.new_page() as page:
        page.set_content('<iframe width="1000" height="40"></iframe>' * 2)
        page.locator("iframe").last.evaluate("frame => frame.height = 10000")
        page.frames[2].evaluate(AS_IN_VSCODE)
        heights = []
        for frame in page.frames[1:]:
            frame.add_style_tag(content=RunWidget._css + DARK_COLAB)
            frame.evaluate(DRAW, [RunWidget._esm, unfinished])
            view = frame.locator(".reflexnb-run")
            expect(view.get_by_role("button", name="Stop")).to_be_visible()
            expect(view.get_by_role("button", name="Present")).to_have_count(0)
            expect(view.get_by_role("textbox")).to_have_value("A lesson.")
            assert view.evaluate(LOWEST_CONTRAST) >= 4.5
            heights.append(view.bounding_box()["height"])
    assert heights[0] == heights[1]
