"""Who decides whether a tool call may run."""

import os.path
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from attrs import frozen

from threadhost.model.content import PermissionOption
from threadhost.model.thread import Approve

Decision = Literal["ask", "allow", "deny"]
ToolKind = Literal["read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"]

READING_KINDS = frozenset({"read", "search", "think"})
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@frozen(kw_only=True)
class Action:
    """A call as the rules see it. `folder` and `paths` are absolute, and `resolve` follows the links in a path."""

    agent: str
    folder: str
    kind: str
    name: str
    paths: tuple[str, ...] = ()
    resolve: Callable[[str], str] = os.path.normpath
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
        return self.path is None or self._covers(os.path.expanduser(self.path), call)

    def _covers(self, glob: str, call: Action) -> bool:
        if self.action == "allow":
            # A link in the folder must not widen a rule, nor one allowed path carry the call's others with it.
            pattern = _pattern(glob, call.folder, call.resolve if os.path.isabs(glob) else os.path.normpath)
            return bool(call.paths) and all(pattern.fullmatch(call.resolve(path)) for path in call.paths)
        spellings = (os.path.normpath, call.resolve)
        return any(
            _pattern(glob, call.folder, spell).fullmatch(spell(path)) for spell in spellings for path in call.paths
        )


def _pattern(glob: str, folder: str, spell: Callable[[str], str]) -> re.Pattern[str]:
    """As in .gitignore, a bare name matches at any depth, and a folder covers what is in it."""
    bare = glob.rstrip("/") and "/" not in glob.rstrip("/")
    names = ["**", glob.rstrip("/")] if bare else glob.split("/")
    fixed = next((number for number, name in enumerate(names) if re.search("[*?]", name)), len(names))
    base = spell(os.path.join(folder, "/".join([*names[:fixed], ""]))).rstrip("/")
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", "".join(f"/{name}" for name in names[fixed:] if name))
    return re.compile(re.escape(base) + "".join(_WILDCARDS.get(p) or re.escape(p) for p in parts) + "(?:/.*)?", re.S)


def decide(call: Action, rules: Iterable[Rule], approve: Approve | None, default: Decision) -> Decision:
    for rule in rules:
        if rule.matches(call):
            return rule.action
    if call.read_only_client_tool or approve == "all" or (approve == "reads" and call.kind in READING_KINDS):
        return "allow"
    return "deny" if approve == "none" else default


def option_for(decision: Decision, options: Sequence[PermissionOption]) -> str | None:
    """The option that carries a decision out. Never "always": agents write those into their own settings."""
    wanted = {"allow": "allow_once", "deny": "reject_once"}.get(decision)
    return next((option["optionId"] for option in options if wanted and option.get("kind") == wanted), None)


def allows(option_id: str | None, options: Sequence[PermissionOption]) -> bool:
    return any(o["optionId"] == option_id and o.get("kind") in ("allow_once", "allow_always") for o in options)
