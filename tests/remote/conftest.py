import pytest

from support.serving import Serve


class Listener(Serve):
    def __init__(self, host, *arguments, address="0"):
        super().__init__(host, "--listen", address, *arguments)
        self.url = self.says("Listening on")
        self.port = int(self.url.rpartition(":")[2])
        self.token_file = host.home / "listen.token"
        self.token = self.token_file.read_text().strip()

    def flags(self, url=None):
        return ["--connect", url or self.url, "--token-file", str(self.token_file)]


@pytest.fixture
def listen(host):
    return lambda *arguments, **options: Listener(host, *arguments, **options)
