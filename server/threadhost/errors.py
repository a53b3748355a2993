"""The one exception whose message is meant for people."""

import logging

log = logging.getLogger(__name__)


class HostError(Exception):
    """`code` is one of the error codes in docs/protocol.md. `login` is a command that would mend it."""

    def __init__(self, code: str, message: str, login: list[str] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.login = login


def as_host_error(error: BaseException) -> HostError:
    """Any other exception is a bug of ours: the log gets its traceback, and the user a pointer to it."""
    if isinstance(error, HostError):
        return error
    log.error("Unexpected error", exc_info=error)
    return HostError("internal", f"Internal error ({type(error).__name__}); `threadhost status` names the log")
