"""The prompt on a command line, and on stdin."""

import os
import select
import stat
import sys

from threadhost.cli.output import Failure, warn
from threadhost.rpc.framing import MAX_MESSAGE

STDIN_PATIENCE = 3


def read_prompt(words: tuple[str, ...]) -> tuple[str, bool]:
    """The words, followed by stdin if that is asked for with `-` or is piped in; and whether stdin was read."""
    typed = " ".join(word for word in words if word != "-")
    if sys.stdin is None or not ("-" in words or _is_piped(wait_for_ever=not typed)):
        return typed.strip(), False
    data = sys.stdin.buffer.read(MAX_MESSAGE + 1)
    if len(data) > MAX_MESSAGE:
        raise Failure(f"The prompt on stdin is larger than the limit of {MAX_MESSAGE >> 20} MiB.")
    piped = data.decode("utf-8-sig", errors="replace")
    return "\n\n".join(part for part in (typed, piped) if part.strip()), True


def _is_piped(wait_for_ever: bool) -> bool:
    if sys.stdin.isatty():
        return False
    if wait_for_ever:
        return True
    mode = os.fstat(0).st_mode
    if not (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)):
        return False
    # Some programs hand their children a pipe that they never write to or close.
    if select.select([0], [], [], STDIN_PATIENCE)[0]:
        return True
    warn(f"Nothing came on stdin in {STDIN_PATIENCE} s, so it is left out. Add - to wait for it, or </dev/null not to.")
    return False
