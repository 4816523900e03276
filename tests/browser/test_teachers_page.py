import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.hosted_class import ROSTER, in_thread, keys
from tests.support.provider import Stream

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=document.title='run'>"


def test_the_teacher_watches_the_class_and_withdraws_a_key(context, provider, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "config")
    ROSTER.write_text(f"name\nStudent 1\nStudent 2\n{MARKUP}\n")
    gate = threading.Event()
    provider.answer = lambda body: Stream(gate=gate)
    with context.new_page() as page:
        rows = page.locator("tbody tr")
        with ThreadPoolExecutor() as pool, in_thread(slots=1, quota=1) as server:
            page.goto(f"{server.address}/teacher")
            expect(page.get_by_role("alert")).to_contain_text("Open the whole link")
            page.goto(f"{server.address}/teacher#{server.teachers_key}")
            pool.submit(server.ask, "Student 1")
            expect(rows.nth(0)).to_contain_text("Being answered")
            pool.submit(server.ask, "Student 2")
            expect(rows.nth(1)).to_contain_text("Number 1 in the queue")
            gate.set()
            expect(rows.nth(1)).to_contain_text("1 of 1$0.0007Quota used up")
            assert server.teachers_key not in page.url

            page.on("dialog", lambda dialog: dialog.accept())
            page.get_by_role("button", name=f"Withdraw: {MARKUP}").click()
            expect(rows.nth(2)).to_contain_text(f"{MARKUP}0 of 1$0Key withdrawn")
            assert (keys()[MARKUP], page.locator("img").count()) == ("", 0)
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
