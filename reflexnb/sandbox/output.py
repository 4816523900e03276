"""Collects what checked code prints, within a limit."""

KEPT_BYTES = 2000
FLOOD_BYTES = 64 * 2**20


class Output:
    """Keeps the beginning and the end. It can stand in for sys.stdout."""

    def __init__(self) -> None:
        self.size = 0
        self._head = self._tail = b""

    def add(self, data: bytes) -> None:
        self.size += len(data)
        room = KEPT_BYTES // 2 - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:][-KEPT_BYTES:])[-KEPT_BYTES // 2 :]

    def write(self, text: str) -> int:
        self.add(text.encode(errors="replace"))
        return len(text)

    def flush(self) -> None:
        pass

    def __str__(self) -> str:
        missing = self.size - len(self._head) - len(self._tail)
        marker = f"\n[… {missing:,} bytes clipped …]\n".encode() if missing else b""
        return (self._head + marker + self._tail).decode(errors="replace").rstrip()
