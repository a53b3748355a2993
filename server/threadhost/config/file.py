"""Reading config.toml, and noticing when it has changed."""

import os
import tomllib
from collections.abc import Callable
from pathlib import Path

from threadhost import paths
from threadhost.codec import Codec
from threadhost.config.schema import Config
from threadhost.errors import HostError

MAX_BYTES = 1024 * 1024
_TOML = Codec(key=str, forbid_extra_keys=True)


def load_config(path: str | None = None) -> Config:
    """Raises a HostError that names the file and the key. No file means the defaults."""
    path = path or paths.config_file()
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise ValueError("the file is larger than the limit of 1 MiB")
        data = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return Config()
    except UnicodeDecodeError:
        raise HostError("badConfig", f"{path}: the file is not UTF-8; save it in that encoding") from None
    except (OSError, ValueError, RecursionError) as error:
        raise HostError("badConfig", f"{path}: {error}") from None
    return _TOML.load(data, Config, "badConfig", path)


class ConfigFile:
    """Looks at the file at each use, which costs one stat and needs no watcher.

    `overlay` adds settings from elsewhere to what the file says.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.overlay: Callable[[Config], Config] | None = None
        self._config = Config()
        self._stamp: tuple[int, ...] | None = None

    def checked(self) -> Config:
        """For new work: a broken file is an error."""
        try:
            found = os.stat(self.path)
            stamp: tuple[int, ...] = (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
        except OSError as error:
            stamp = (error.errno or 0,)
        if stamp != self._stamp:
            self._config, self._stamp = load_config(self.path), stamp
        return self._overlaid()

    def usable(self) -> Config:
        """For starting an agent: the last good one will do, but the defaults are no stand-in for it."""
        return self.checked() if self._stamp is None else self.latest()

    def latest(self) -> Config:
        """For work under way: a broken file leaves the last good one in force."""
        try:
            return self.checked()
        except HostError:
            return self._overlaid()

    def _overlaid(self) -> Config:
        return self.overlay(self._config) if self.overlay else self._config
