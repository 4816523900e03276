import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

COURSE = Path(__file__).parents[2] / "notebooks"


def test_every_lesson_can_be_read_with_no_network_and_no_scripts(context):
    subprocess.run([sys.executable, COURSE / "gallery.py"], check=True, capture_output=True)
    lessons, requested = sorted(COURSE.glob("*.ipynb")), []
    pages = [Path("gallery", f"{lesson.stem}.html").absolute() for lesson in lessons]
    index = Path("gallery/index.html").absolute()
    with context.browser.new_context(offline=True, java_script_enabled=False) as reader:
        page = reader.new_page()
        page.on("request", lambda request: requested.append(request.url))
        page.goto(index.as_uri())
        links = page.locator("h2 a")
        assert [x.get_attribute("href") for x in links.all()] == [x.name for x in pages]
        links.first.click()
        expect(page.locator(".reflexnb-run").first).to_contain_text("trial")
        page.get_by_role("link", name="All lessons").click()
        expect(page).to_have_url(index.as_uri())
    assert all(url.startswith("file:") for url in requested)
    for lesson, written in zip(lessons, pages, strict=True):
        saved, html = lesson.read_text("utf-8"), written.read_text("utf-8")
        assert html.count('class="reflexnb-run ') == saved.count(r"class=\"reflexnb-run ")
        assert html.count("<svg") == saved.count("vnd.vegalite.v5+json")
        assert not any(text in html for text in ("<script", "<link", 'src="http'))
        targets = re.findall(r'<(?:a|img) [^>]*(?:href|src)="(?!https?:|data:|#)([^"#]+)', html)
        assert {written.with_name(name) for name in targets} <= {index, *pages}
