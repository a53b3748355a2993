"""A bad network, on loopback."""

import contextlib
import queue
import socket
import threading
import time


class Proxy:
    """Forwards to a loopback port, ``delay`` seconds late each way. Nothing passes while ``flowing`` is clear."""

    def __init__(self, target: int, delay: float = 0) -> None:
        self.flowing = threading.Event()
        self.flowing.set()
        self._target = target
        self._delay = delay
        self._sockets: list[socket.socket] = []
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        _spawn(self._accept)

    def cut(self) -> None:
        """Drop every connection, with whatever is on its way."""
        doomed, self._sockets = self._sockets, []
        for end in doomed:
            _end(end)
        self.flowing.set()

    def close(self) -> None:
        _end(self._server)
        self.cut()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._server.accept()
                try:
                    far = socket.create_connection(("127.0.0.1", self._target))
                except OSError:
                    near.close()
                    continue
                self._sockets += [near, far]
                for source, sink in ((near, far), (far, near)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    on_the_way: queue.Queue[tuple[float, bytes]] = queue.Queue(64)
                    _spawn(self._read, source, on_the_way)
                    _spawn(self._write, sink, on_the_way)

    def _read(self, source: socket.socket, on_the_way: queue.Queue) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(16384):
                on_the_way.put((time.monotonic() + self._delay, data))
        on_the_way.put((0, b""))

    def _write(self, sink: socket.socket, on_the_way: queue.Queue) -> None:
        for due, data in iter(on_the_way.get, (0, b"")):
            time.sleep(max(0, due - time.monotonic()))
            self.flowing.wait()
            with contextlib.suppress(OSError):
                sink.sendall(data)
        self.flowing.wait()
        _end(sink)


def _end(end: socket.socket) -> None:
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


def _spawn(job, *arguments) -> None:
    threading.Thread(target=job, args=arguments, daemon=True).start()
