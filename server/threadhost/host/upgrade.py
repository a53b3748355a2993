"""Making way for a newer build of threadhost."""

import asyncio
import logging
import re

from threadhost import __version__, build
from threadhost.api import Api
from threadhost.frontends.hello import Build, Hello

log = logging.getLogger(__name__)

# Lets clients read a turn's end, and start the next, before an outdated host leaves.
RETIRE_DELAY = 2.0


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:3]]


class Upgrade:
    """Sets `stopping` once a newer client has been seen and nothing runs. A host in the foreground only says so."""

    def __init__(self, api: Api, foreground: bool, stopping: asyncio.Event) -> None:
        self._api = api
        self._foreground = foreground
        self._stopping = stopping
        self._build = Build(folder=build.FOLDER, written_at=build.written_at())
        self._retiring = False

    def notice_for(self, hello: Hello) -> str | None:
        """What to tell a client whose build is newer than this host's."""
        if _release(hello.version) > _release(__version__):
            older = f"The running host is version {__version__}, and this command is {hello.version}."
        elif self._is_replaced_by(hello):
            older = "threadhost has been installed anew since the running host started."
        else:
            return None
        if self._foreground:
            return f"{older} Restart `threadhost serve` to replace it."
        if hello.face not in ("status", "stop", "mcp"):
            self._retiring = True
            self._retire_if_idle()
        return f"{older} It will be replaced once no turn is running, and no background job."

    def thread_changed(self, _: object) -> None:
        if self._retiring:
            asyncio.get_running_loop().call_later(RETIRE_DELAY, self._retire_if_idle)

    def _is_replaced_by(self, hello: Hello) -> bool:
        """Our own files were written over, by any version, or the same version was installed elsewhere since."""
        if hello.build is None or hello.build.written_at <= self._build.written_at:
            return False
        return hello.build.folder == self._build.folder or hello.version == __version__

    def _retire_if_idle(self) -> None:
        if not self._api.threads.busy and not self._api.jobs.any_running:
            log.info("Making way for a newer build")
            self._stopping.set()
