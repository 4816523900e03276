"""A loopback server in place of the Hugging Face hub, with empty caches."""

import contextlib
import threading
from http.server import ThreadingHTTPServer


@contextlib.contextmanager
def loopback_hub(handler, monkeypatch, folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as served:
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{served.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(folder / "hub"))
        monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        yield
        served.shutdown()
