"""The one exception whose message is meant for people, and its codes."""

import logging
from typing import Literal

log = logging.getLogger(__name__)

ErrorCode = Literal[
    "invalidParams",
    "notFound",
    "refused",
    "badConfig",
    "storeFailed",
    "tooLarge",
    "internal",
    "agentUnavailable",
    "authRequired",
    "agentStartTimeout",
    "agentExited",
    "agentCrashLoop",
    "agentError",
    "sessionBusy",
    "hostStopped",
    "setupFailed",
    "folderMissing",
]
ErrorKind = Literal["rateLimit", "usageLimit", "overloaded", "contextFull"]


class HostError(Exception):
    """A failure that the user is told about.

    `login` is a command that would fix it, `retry_at` when a limit resets, and `detail` raw output behind the message.
    """

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        login: list[str] | None = None,
        kind: ErrorKind | None = None,
        retry_at: float | None = None,
        detail: str | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.login = login
        self.kind = kind
        self.retry_at = retry_at
        self.detail = detail


def as_host_error(error: BaseException) -> HostError:
    """The error as a user sees it. Any other exception is a bug of ours, whose traceback goes to the log."""
    if isinstance(error, HostError):
        return error
    log.error("Unexpected error", exc_info=error)
    return HostError("internal", f"Internal error ({type(error).__name__}); `threadhost status` names the log")


def host_stopping() -> HostError:
    return HostError("hostStopped", "The host is stopping. Try again.")
