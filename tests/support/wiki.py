"""A loopback server that answers as MediaWiki's api.php does, in format version 2."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PAGES = {
    "Teal Bridge": "The Teal Bridge is by A. Builder. Two. Three. Four. Five.\n\n\n== History ==\n"
    "It opened in 1931. A café opened in 1950.",
    "Teal": "Teal may refer to:\nTeal Bridge\nTeal (colour)",
    "Teal (colour)": "Teal is a colour.",
}
REDIRECTS = {"Old Bridge": "Teal Bridge"}


class Wiki(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/w/api.php"
        self.has_extracts = True
        self.requests, self.agents = [], set()
        self.faults = []
        """Responses to give first, as (status, headers, body). None answers as usual."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, asked):
        if asked["action"] == "parse":
            lines = list(PAGES.values())[int(asked["pageid"]) - 1].split("\n")
            html = "".join(
                f"<h2>{x.strip('= ')}</h2>"
                if x[:1] == "="
                else f'<p>{x}<sup class="reference">[1]</sup></p>'
                for x in lines
            )
            return {"parse": {"text": f'<div class="mw-parser-output">{html}</div>'}}
        if asked.get("list") == "search":
            words = asked["srsearch"].split()
            titles = [title for title in PAGES if any(word in title.lower() for word in words)]
            return {"query": {"search": [{"ns": 0, "title": title} for title in titles]}}
        title = asked["titles"][:1].upper() + asked["titles"][1:]
        title = REDIRECTS.get(title, title) if "redirects" in asked else title
        if title.startswith("Fr:"):
            return {"query": {"interwiki": [{"title": title, "iw": "fr"}]}}
        page = {"title": title, "invalid" if "[" in title else "missing": True}
        if title in PAGES:
            page = {"pageid": list(PAGES).index(title) + 1, "ns": 0, "title": title}
            page |= {"extract": PAGES[title]} if self.has_extracts else {}
            page |= {"pageprops": {"disambiguation": ""}} if title == "Teal" else {}
        warning = {"query": {"warnings": 'Unrecognized value for parameter "prop": extracts'}}
        return {"query": {"pages": [page]}} | ({} if self.has_extracts else {"warnings": warning})


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        wiki, asked = self.server, dict(parse_qsl(urlsplit(self.path).query))
        wiki.requests.append(asked)
        wiki.agents.add(self.headers["user-agent"])
        fault = wiki.faults.pop(0) if wiki.faults else None
        status, headers, body = fault or (200, {}, wiki.answer(asked))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value.replace("SAME", self.path))
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())
