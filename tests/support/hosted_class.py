"""`reflexnb serve --roster` in front of the mock provider: as a process, or in a thread."""

import asyncio
import contextlib
import csv
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

import httpx2

import reflexnb
from reflexnb.cli.classroom.classroom import Classroom
from reflexnb.cli.classroom.settings import ClassSettings
from reflexnb.core.records import Progress
from reflexnb.models.shared.gateway import Gateway
from reflexnb.models.shared.key import class_key
from tests.support.scripts import until

MODEL = "openai:gpt-6.2-sol"
ROSTER = Path("class.csv")


def write_roster(students):
    ROSTER.write_text("name\n" + "".join(f"Student {n + 1}\n" for n in range(students)))


def keys():
    with Path("class-keys.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row["key"] for row in csv.DictReader(file)}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def asking(text="Hi", **fields):
    return {"messages": [{"role": "user", "content": text}], **fields}


class Server:
    def __init__(self, address, model, client):
        self.address, self.model, self.client = address, model, client
        self.chat = f"{address}/v1/chat/completions"
        self.teachers_key = class_key("teacher")

    def ask(self, student, text="Hi", **fields):
        key = keys().get(student, student)
        return self.client.post(self.chat, json=asking(text, **fields), headers=bearer(key))

    def page(self, **change):
        method, url = "POST" if change else "GET", f"{self.address}/teacher/class"
        return self.client.request(
            method, url, json=change, headers=bearer(self.teachers_key)
        ).json()

    def column(self, name):
        return [student[name] for student in self.page()["students"]]

    def environment(self, student):
        return {
            "REFLEXNB_BASE_URL": f"{self.address}/v1",
            "REFLEXNB_API_KEY": keys()[student],
            "REFLEXNB_MODEL": f"compatible:reflexnb/{self.model}",
        }


def _client():
    return httpx2.Client(timeout=120, trust_env=False)


@contextlib.contextmanager
def as_process(*options, model=MODEL, port=0):
    """The real command. Leaving the block kills it, with no chance to tidy up."""
    command = [sys.executable, "-m", "reflexnb", "serve", model, f"--roster={ROSTER}", *options]
    with Path("out").open("w") as out, Path("err").open("w") as err:
        process = subprocess.Popen([*command, f"--port={port}"], stdout=out, stderr=err)
    try:
        until(lambda: "Ctrl-C" in Path("err").read_text() or process.poll() is not None, 280)
        assert process.poll() is None, Path("err").read_text()
        address = re.search(r"URL=(.*)/v1", Path("out").read_text())[1]
        with _client() as client:
            server = Server(address, model, client)
            server.process = process
            yield server
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def in_thread(model=MODEL, slots=4, quota=None, **settings):
    """The same parts with no process, which saves seconds."""
    listening = socket.create_server(("127.0.0.1", 0))
    listening.setblocking(False)
    built, ready, closing = reflexnb.model(model), threading.Event(), threading.Event()

    async def serve():
        classroom = Classroom(ClassSettings(roster=ROSTER, quota=quota, **settings), Progress())
        backend = classroom.hosted(built)
        page, queue = classroom.page(f"reflexnb/{model}", backend), classroom.queue(slots)
        access = page.access
        gateway = Gateway(model_id=access.model_id, access=access, queue=queue, backend=backend)
        server = gateway.server(page.routes)
        server.add_socket(listening)
        ready.set()
        await asyncio.to_thread(closing.wait)
        server.stop()
        await server.close_all_connections()
        classroom.close()

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    try:
        assert ready.wait(60)
        with _client() as client:
            yield Server(f"http://127.0.0.1:{listening.getsockname()[1]}", model, client)
    finally:
        closing.set()
        thread.join()
