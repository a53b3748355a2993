"""What the web client keeps across restarts: its settings and its devices, in a private file of the state folder."""

import hashlib
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from attrs import evolve, field, frozen

from threadhost import jsontext
from threadhost.codec import WIRE
from threadhost.config.editing import replace_file
from threadhost.errors import HostError
from threadhost.frontends.web.settings import WebSettings
from threadhost.jsonvalues import Json

FILE_NAME = "web.json"


@frozen(kw_only=True)
class Subscription:
    """A browser's push subscription."""

    endpoint: str = field(repr=False)
    keys: dict[str, str] = field(repr=False)


@frozen(kw_only=True)
class Device:
    id: str
    name: str
    credential_hash: str = field(repr=False)
    paired_at: float
    seen_at: float
    push: Subscription | None = None

    def shown(self) -> Json:
        times = {"pairedAt": self.paired_at, "seenAt": self.seen_at}
        return {"id": self.id, "name": self.name, **times, "hasPush": self.push is not None}


@frozen(kw_only=True)
class _Content:
    on: bool = False
    settings: WebSettings | None = None
    devices: list[Device] = field(factory=list)


class Saved:
    """A change counts only once it is on disk. Each of `on_revoked` is given the id of a revoked device."""

    def __init__(self, folder: Path) -> None:
        self.on_revoked: list[Callable[[str], None]] = []
        self._file = folder / FILE_NAME
        try:
            exists = self._file.exists()
            self._content = WIRE.load(jsontext.loads(self._file.read_bytes()), _Content) if exists else _Content()
        except (OSError, ValueError, HostError):
            raise HostError("badConfig", f"Cannot read {self._file}. Delete it, and pair each device again.") from None

    @property
    def on(self) -> bool:
        return self._content.on

    @property
    def settings(self) -> WebSettings | None:
        return self._content.settings

    @property
    def devices(self) -> list[Device]:
        return self._content.devices

    def turn(self, on: bool, settings: WebSettings | None) -> None:
        self._write(evolve(self._content, on=on, settings=settings))

    def pair(self, name: str) -> str:
        """Add a device, and give its credential."""
        credential, now = secrets.token_urlsafe(32), round(time.time())
        device = Device(
            id=secrets.token_hex(4), name=name, credential_hash=_hash(credential), paired_at=now, seen_at=now
        )
        self._write(evolve(self._content, devices=[*self.devices, device]))
        return credential

    def holder_of(self, credential: str) -> Device | None:
        wanted = _hash(credential)
        return next((it for it in self.devices if secrets.compare_digest(it.credential_hash, wanted)), None)

    def update(self, device_id: str, change: Callable[[Device], Device]) -> None:
        """Does nothing for a device that has been revoked meanwhile."""
        self._write(evolve(self._content, devices=[change(it) if it.id == device_id else it for it in self.devices]))

    def revoke(self, device_id: str) -> Device:
        device = next((it for it in self.devices if it.id == device_id), None)
        if not device:
            raise HostError("notFound", f"No device has the id {device_id!r}. `threadhost web devices` lists them.")
        self._write(evolve(self._content, devices=[it for it in self.devices if it is not device]))
        for listener in self.on_revoked:
            listener(device.id)
        return device

    def _write(self, content: _Content) -> None:
        try:
            if content != self._content:
                replace_file(self._file, jsontext.dumps(WIRE.dump(content)))
        except OSError as error:
            raise HostError("storeFailed", f"Cannot write {self._file}: {error}") from None
        self._content = content


def _hash(credential: str) -> str:
    return hashlib.sha256(credential.encode(errors="replace")).hexdigest()
