"""Who decides whether a tool call may run."""

import os.path
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from attrs import frozen

from threadhost.model import shell
from threadhost.model.content import PermissionOption
from threadhost.model.thread import Approve

Decision = Literal["ask", "allow", "deny"]
ToolKind = Literal["read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"]

READING_KINDS = frozenset({"read", "search", "think"})
_BY_STRICTNESS = ("allow", "ask", "deny")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@frozen(kw_only=True)
class Action:
    """A call as the rules see it. `folder` and `paths` are absolute, and `resolve` follows the links in a path.

    `command` is a shell call's line. Some agents give such a call no name but that line: `named_by_command`.
    """

    agent: str
    folder: str
    kind: str
    name: str
    command: str | None = None
    named_by_command: bool = False
    paths: tuple[str, ...] = ()
    resolve: Callable[[str], str] = os.path.normpath
    read_only_client_tool: bool = False


@frozen(kw_only=True)
class Rule:
    action: Decision
    agent: str | None = None
    kind: ToolKind | None = None
    name: str | None = None
    command: str | None = None
    path: str | None = None

    def applies_to(self, call: Action) -> bool:
        """Whether its keys match, leaving aside those that look into a command."""
        if self.agent not in (None, call.agent) or self.kind not in (None, call.kind):
            return False
        if self.command is not None and call.command is None:
            return False
        if self.name is not None and not call.named_by_command and not fnmatchcase(call.name, self.name):
            return False
        return self.path is None or self._covers(os.path.expanduser(self.path), call)

    def looks_into(self, call: Action) -> bool:
        return self.command is not None or (call.named_by_command and self.name not in (None, "*"))

    def matches_part(self, call: Action, script: shell.Script, part: shell.Part) -> bool:
        if self.command is not None and not _glob_matches(self.command, part, self.action):
            return False
        if self.name is None or self.name == "*" or not call.named_by_command:
            return True
        if fnmatchcase(call.name, self.name):
            # The title may be allowed whole only if the glob spells out each command in it, as `cd * && make` does.
            spelled_out = shell.parse(re.sub(r"[*?]", "x", self.name)).parts
            exact = not re.search(r"[*?[]", self.name)
            if self.action != "allow" or exact or (script.complete and _outline(script.parts) == _outline(spelled_out)):
                return True
        return _glob_matches(self.name, part, self.action)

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


def _outline(parts: Iterable[shell.Part]) -> list[tuple[bool, bool]]:
    return [(part.redirection, part.plain) for part in parts]


def _glob_matches(glob: str, part: shell.Part, action: Decision) -> bool:
    """Only `*` and `?` are wildcards, and `make *` also matches `make`. A redirection needs a glob of its own."""
    glob = " ".join(glob.split()) if "'" not in glob and '"' not in glob else glob.strip()
    if redirection := re.fullmatch(r"(<|>)>? *(.*)", glob, re.S):
        glob = f"{redirection[1]} {redirection[2]}"
    if bool(redirection) != part.redirection or (action == "allow" and not part.plain):
        return False
    spellings = [part.text] if part.redirection else [part.text, part.written]
    if action != "allow":
        spellings += shell.inner_commands(part)
    globs = {it.replace("[", "[[]") for it in (glob, glob.removesuffix(" *"))}
    return any(fnmatchcase(spelling, it) for spelling in spellings for it in globs)


def decide(call: Action, rules: Iterable[Rule], approve: Approve | None, default: Decision) -> Decision:
    """Each part of a shell call is decided by itself, and the strictest decision holds for the whole."""
    otherwise = _without_rules(call, approve, default)
    return max((decision or otherwise for _, decision in rulings(call, rules, otherwise)), key=_BY_STRICTNESS.index)


def rulings(
    call: Action, rules: Iterable[Rule], otherwise: Decision = "ask"
) -> list[tuple[shell.Part | None, Decision | None]]:
    """What the first matching rule says of each part. The part None is the whole call, or all that was not parsed."""
    applying = [rule for rule in rules if rule.applies_to(call)]
    general = next((number for number, rule in enumerate(applying) if not rule.looks_into(call)), len(applying))
    specific, rest = applying[:general], applying[general].action if applying[general:] else None
    if not specific or call.command is None:
        return [(None, rest)]
    script = shell.parse(call.command)

    def first_match(part: shell.Part) -> Decision | None:
        return next((rule.action for rule in specific if rule.matches_part(call, script, part)), None)

    found: list[tuple[shell.Part | None, Decision | None]] = [(it, first_match(it) or rest) for it in script.parts]
    if not (script.complete and script.parts):
        unparsed = first_match(shell.Part(written=call.command, plain=False)) or rest
        # It might hide what a rule forbids, so nothing that comes after that rule may allow it.
        doubt = any(rule.action != "allow" for rule in specific) and (unparsed or otherwise) == "allow"
        found.append((None, "ask" if doubt else unparsed))
    return found


def _without_rules(call: Action, approve: Approve | None, default: Decision) -> Decision:
    if call.read_only_client_tool or approve == "all" or (approve == "reads" and call.kind in READING_KINDS):
        return "allow"
    return "deny" if approve == "none" else default


def option_for(decision: Decision, options: Sequence[PermissionOption]) -> str | None:
    """The option that carries a decision out. Never "always": agents write those into their own settings."""
    wanted = {"allow": "allow_once", "deny": "reject_once"}.get(decision)
    return next((option["optionId"] for option in options if wanted and option.get("kind") == wanted), None)


def allows(option_id: str | None, options: Sequence[PermissionOption]) -> bool:
    return any(o["optionId"] == option_id and o.get("kind") in ("allow_once", "allow_always") for o in options)
