"""Who decides whether a tool call may run."""

import os.path
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from attrs import frozen

from threadhost.threads.model import Approve, Json

Decision = Literal["ask", "allow", "deny"]
ToolKind = Literal["read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"]

READING_KINDS = frozenset({"read", "search", "think"})
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@frozen(kw_only=True)
class Action:
    """A call as the rules see it. `folder` and `paths` are absolute, with links resolved."""

    agent: str
    folder: str
    kind: str
    name: str
    paths: tuple[str, ...] = ()
    read_only_client_tool: bool = False


@frozen(kw_only=True)
class Rule:
    action: Decision
    agent: str | None = None
    kind: ToolKind | None = None
    name: str | None = None
    path: str | None = None

    def matches(self, call: Action) -> bool:
        if self.agent not in (None, call.agent) or self.kind not in (None, call.kind):
            return False
        if self.name is not None and not fnmatchcase(call.name, self.name):
            return False
        if self.path is None:
            return True
        pattern = _path_pattern(self.path, call.folder)
        hits = [pattern.fullmatch(path) for path in call.paths]
        # One allowed path must not carry the call's other paths with it.
        return bool(hits) and (all(hits) if self.action == "allow" else any(hits))


def _path_pattern(glob: str, folder: str) -> re.Pattern[str]:
    """As in .gitignore, a bare name matches at any depth, and a folder covers what is in it."""
    glob = os.path.expanduser(glob)
    base = "" if glob.startswith("/") else re.escape(folder.rstrip("/")) + "/"
    anchored = not base or "/" in glob.rstrip("/")
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", (glob.removeprefix("./") if anchored else f"**/{glob}").rstrip("/"))
    return re.compile(base + "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts) + "(?:/.*)?", re.S)


def decide(call: Action, rules: Iterable[Rule], approve: Approve | None, default: Decision) -> Decision:
    for rule in rules:
        if rule.matches(call):
            return rule.action
    if call.read_only_client_tool or approve == "all" or (approve == "reads" and call.kind in READING_KINDS):
        return "allow"
    return "deny" if approve == "none" else default


def option_for(decision: Decision, options: Sequence[Json]) -> str | None:
    """The option that carries a decision out. Never "always": agents write those into their own settings."""
    wanted = {"allow": "allow_once", "deny": "reject_once"}.get(decision)
    return next((option["optionId"] for option in options if wanted and option.get("kind") == wanted), None)


def allows(option_id: str | None, options: Sequence[Json]) -> bool:
    return any(o["optionId"] == option_id and o.get("kind") in ("allow_once", "allow_always") for o in options)
