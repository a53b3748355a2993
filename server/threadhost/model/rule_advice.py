"""Rules to offer with an approval, and what is wrong with the rules that a user has."""

import re
from collections.abc import Collection, Sequence

from threadhost.model import shell
from threadhost.model.approvals import Action, Rule, decide, rulings

MOST_OFFERED, LONGEST_OFFERED = 5, 120

# An offer ends in a wildcard only for these. For any other program it is the exact command.
_ANY_ARGUMENTS = re.compile(
    r"cat|cd|diff|echo|eslint|grep|head|jest|ls|mkdir|mypy|prettier|pwd|pytest|ruff|tail|touch|tsc|vitest|wc|which"
)
_WITH_SUBCOMMAND = re.compile(
    r"(?:(?:npm|pnpm|yarn|bun) run|cargo|dotnet|git|go|gradle|just|make|mvn|npm|pnpm|yarn)"
    r" (?!(?:run|exec|x|dlx|config|submodule|bisect|rebase)(?: |$))[a-z][\w:-]*(?= |$)"
)


def rules_to_offer(call: Action, rules: Sequence[Rule]) -> list[str] | None:
    """The globs of `command` rules that, added last, would allow this call and its like. None if there are none."""
    if call.command is None or not (script := shell.parse(call.command)).complete:
        return None
    allowed = [part for part, decision in rulings(call, rules) if decision == "allow"]
    globs = list(dict.fromkeys(_glob_for(part) for part in script.parts if part not in allowed))
    if not 0 < len(globs) <= MOST_OFFERED or not all(globs):
        return None
    return globs if decide(call, [*rules, *map(allowing, globs)], None, "ask") == "allow" else None


def allowing(glob: str) -> Rule:
    return Rule(action="allow", command=glob)


def _glob_for(part: shell.Part) -> str:
    """Empty for a part that should not be allowed for good."""
    if part.redirection or not part.plain or not part.words:
        return ""
    if not part.assignments and _ANY_ARGUMENTS.fullmatch(part.words[0]):
        return f"{part.words[0]} *"
    if found := _WITH_SUBCOMMAND.match(part.text):
        return f"{found[0]} *"
    is_literal = part.text.isprintable() and not re.search(r"[*?$]", part.text)
    return part.text if is_literal and len(part.text) <= LONGEST_OFFERED else ""


def rule_faults(rules: Sequence[Rule], agents: Collection[str]) -> list[str]:
    """A sentence for each rule that can never decide a call. Rules count from 1."""
    faults = [(number, _fault(rule, rules[:number], agents)) for number, rule in enumerate(rules)]
    return [f"Rule {number + 1} can never match: {fault}" for number, fault in faults if fault]


def _fault(rule: Rule, earlier: Sequence[Rule], agents: Collection[str]) -> str | None:
    if rule.agent is not None and rule.agent not in agents:
        return f"there is no agent {rule.agent!r}. There are: {', '.join(agents)}."
    for key in ("name", "command"):
        if getattr(rule, key) is not None and not getattr(rule, key).strip():
            return f"its {key} is empty."
    if found := re.fullmatch(r"Bash\((.*?)(:\*)?\)", rule.name or rule.command or ""):
        return f'that is Claude Code\'s syntax. Write command = "{found[1]}{" *" if found[2] else ""}".'
    if rule.command is not None:
        if rule.kind not in (None, "execute"):
            return f'only calls of the kind "execute" have a command, and its kind is "{rule.kind}".'
        if fault := _command_fault(rule.command.strip()):
            return fault
    for number, other in enumerate(earlier, 1):
        if _hides(other, rule):
            return f"rule {number} comes first and matches all that it does. Move it above rule {number}."
    return None


def _command_fault(glob: str) -> str | None:
    unquoted = re.sub(r"""\\.|'[^']*'|"[^"]*"|\$\([^)]*\)|^(<|>>?)""", "", glob)
    if re.search(r"[;&|\n]", re.sub(r"\d*[<>]&", ">", unquoted)):
        return "each command in a line is matched by itself. Write one rule for each."
    if re.search(r"[<>]", unquoted):
        return 'a redirection is matched by itself. Give it a rule of its own, such as command = "> build/*".'
    return None


def _hides(first: Rule, second: Rule) -> bool:
    if any(getattr(first, key) not in (None, getattr(second, key)) for key in ("agent", "name", "path")):
        return False
    if first.kind not in (None, second.kind or ("execute" if second.command else None)):
        return False
    # An allowing rule matches less than another with the same keys, since it takes no other spelling or link.
    if first.action == "allow" != second.action and first.path is not None:
        return False
    if first.command is None or second.command is None:
        return first.command is None
    if "?" in first.command or re.match(r"\s*[*?]", second.command):
        return first.command == second.command
    # With the second's wildcards as letters, only a wildcard of the first's can match them.
    example = Action(agent="", folder="/", kind="execute", name="", command=re.sub(r"[*?]", "\ue000", second.command))
    return decide(example, [Rule(action="allow", command=first.command)], None, "ask") == "allow"
