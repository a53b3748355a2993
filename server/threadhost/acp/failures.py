"""What an agent's errors mean. They have few codes, so most of this reads their wording."""

import re

from attrs import define

from threadhost import jsontext
from threadhost.jsonvalues import an_object
from threadhost.rpc.errors import AUTH_REQUIRED, METHOD_NOT_FOUND, RESOURCE_NOT_FOUND, RpcError

_STUCK_SESSION = ("ede_diagnostic", "result_type=user", "stop_reason=null")
_SESSION_GONE = re.compile(
    "query closed before response|no rollout found|invalid session identifier|no previous sessions"
    "|opencode service failure|no conversation found|(session|thread) not found|unknown session",
    re.IGNORECASE,
)
_REFUSED_KEY = re.compile("API key not valid|API_KEY_INVALID|API key expired", re.IGNORECASE)
_PASSING = re.compile(
    r"authenticat|unauthori[sz]ed|log ?in\b|rate.?limit|quota|overloaded|network|\bECONN|ENOTFOUND|timed? ?out",
    re.IGNORECASE,
)


@define
class ReportedFailure:
    """An error that the agent sends as if it were its answer."""

    expected: bool = False
    kind: str = ""
    text: str = ""
    resets_at: float | None = None

    def take(self, text: str) -> None:
        self.expected, self.text = False, text


def describe(error: RpcError) -> str:
    """The message, with the detail that agents leave in `data` behind a bare "Internal error"."""
    data = an_object(error.data)
    detail = data.get("details") or data.get("message") or (None if "errorKind" in data else error.data)
    text = "" if detail in (None, {}) else detail if isinstance(detail, str) else jsontext.dumps(detail).decode()
    return error.message if text in error.message else f"{error.message}: {text}"


def needs_login(error: RpcError) -> bool:
    """Gemini passes on the HTTP status as the code, and Google refuses a wrong key with 400."""
    refused_key = an_object(error.data).get("errorKind") == "authentication_failed" or _REFUSED_KEY.search(
        error.message
    )
    return error.code in (AUTH_REQUIRED, 401) or bool(refused_key)


def is_stuck_session(error: RpcError) -> bool:
    return all(part in describe(error) for part in _STUCK_SESSION)


def has_other_writer(error: RpcError) -> bool:
    return an_object(error.data).get("reason") == "thread_active_writer"


def engine_is_gone(error: RpcError) -> bool:
    """Of a prompt: the adapter lives, and the session behind it does not."""
    return error.code == RESOURCE_NOT_FOUND or engine_has_died(error)


def engine_has_died(error: RpcError) -> bool:
    return "process exited unexpectedly" in describe(error)


def reports_unknown_session(error: RpcError, session_id: str) -> bool:
    """Of a prompt. Codex resumes a session whose file is gone, and admits it only here."""
    return session_id in describe(error) and session_is_lost(error)


def session_is_lost(error: RpcError) -> bool:
    """Of a load or a resume. An error that may pass must never cost the user their session."""
    if error.code in (RESOURCE_NOT_FOUND, METHOD_NOT_FOUND):
        return True
    text = describe(error)
    return not needs_login(error) and bool(_SESSION_GONE.search(text)) and not _PASSING.search(text)
