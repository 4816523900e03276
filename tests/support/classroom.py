"""The gateway of `reflexnb serve`, in front of a scripted model in place of llama.cpp."""

import asyncio
import threading

from tornado.netutil import bind_sockets

from reflexnb.models.shared.gateway import Gateway
from reflexnb.models.shared.llama import LlamaBackend, llama_client
from reflexnb.models.shared.one_key import OneKey
from reflexnb.models.shared.slots import SlotQueue

KEY = "class-key-0123456789"
MODEL_ID = "reflexnb/SmolLM2-1.7B"


class Classroom:
    def __init__(self, provider, slots=1, key=KEY):
        self._provider, self._key, self.queue = provider, key, SlotQueue(slots)
        [self._socket] = bind_sockets(0, "127.0.0.1")
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/v1"
        self.environment = {
            "REFLEXNB_BASE_URL": self.url,
            "REFLEXNB_API_KEY": key,
            "REFLEXNB_MODEL": f"compatible:{MODEL_ID}",
        }
        self._closing = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()))

    async def _serve(self):
        async with llama_client(self._provider.url, "inner") as llama:
            access, backend = OneKey(self._key), LlamaBackend(llama)
            gateway = Gateway(model_id=MODEL_ID, access=access, queue=self.queue, backend=backend)
            server = gateway.server()
            server.add_socket(self._socket)
            await asyncio.to_thread(self._closing.wait)
            server.stop()
            await server.close_all_connections()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._thread.join()
