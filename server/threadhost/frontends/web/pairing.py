"""The code that lets one device in."""

import re
import secrets

from threadhost.errors import HostError
from threadhost.tasks import loop_time

CODE_SECONDS = 300
WRONG_TRIES = 5
_LETTERS = "ABCDEFGHJKMNPQRSTVWXYZ23456789"  # none that looks like another
_GET_ANOTHER = "Run `threadhost web` for a new one."


class Pairing:
    """At most one code is good at a time, and only in memory."""

    def __init__(self) -> None:
        self._code = ""
        self._expires = 0.0
        self._tries_left = 0

    def new_code(self) -> str:
        self._code = "".join(secrets.choice(_LETTERS) for _ in range(8))
        self._expires, self._tries_left = loop_time() + CODE_SECONDS, WRONG_TRIES
        return f"{self._code[:4]}-{self._code[4:]}"

    def spend(self, typed: str) -> None:
        """Raises unless that is the code, in any case and with any dashes or spaces."""
        if not self._code or loop_time() > self._expires:
            raise HostError("refused", f"The code has been used, or has expired. {_GET_ANOTHER}")
        if self._tries_left and secrets.compare_digest(re.sub("[^A-Z0-9]", "", typed.upper()), self._code):
            self._code = ""
            return
        self._tries_left = max(0, self._tries_left - 1)
        if not self._tries_left:
            raise HostError("refused", f"The code is locked after {WRONG_TRIES} wrong tries. {_GET_ANOTHER}")
        raise HostError("refused", f"That is not the code. Tries left: {self._tries_left}.")
