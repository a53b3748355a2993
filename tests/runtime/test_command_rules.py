"""Rules for shell commands: what they decide, what an approval offers to save, and what can never match."""

import random
import re
import shlex
import subprocess
import sys

import pytest

from threadhost.model import shell
from threadhost.model.approvals import Rule, decide
from threadhost.model.rule_advice import rule_faults, rules_to_offer
from threadhost.model.thread import Thread, ToolCall
from threadhost.runtime.call_rules import action_of

THREAD = Thread(id="t", agent="claude", cwd="/w", created_at=0, updated_at=0, last_activity_at=0)


def action(line, **fields):
    call = {"title": line, "name": "Bash", "tool_kind": "execute", "input": {"command": line}} | fields
    return action_of(THREAD, ToolCall(**call), None)


def rules(action, *globs):
    return [Rule(action=action, command=glob) for glob in globs]


ALLOWED = rules("allow", "git status*", "make *", "tail *", "echo *", "date", "> build/*", "CI=1 npm test")


@pytest.mark.parametrize(
    "line",
    [
        "git status",
        "git  'status' \\\n  --short # why not",
        "make",
        "make lint && make test || echo failed; date\n(date) | tail -1",
        "make test 2>&1 >/dev/null </dev/null",
        "make >> build/log",
        "echo 'a && touch x' \"; $HOME ${PWD}\" '$(touch x)' *.py ~ é",
        'echo "$(date)"',
        "if make; then date; fi",
        "CI=1 npm test",
    ],
)
def test_a_line_is_allowed_when_all_of_it_is(line):
    assert decide(action(line), ALLOWED, None, "ask") == "allow"


@pytest.mark.parametrize(
    "line",
    [
        *(f"git status{joint}touch x" for joint in (" && ", ";", " | ", " & ", "\n", " || ", " |& ")),
        *("echo $(touch x)", 'echo "$(touch x)"', "echo `touch x`", "tail <(touch x)", "echo ${x:-$(touch x)}"),
        *("echo > x", "echo >& x", "> x echo", "echo > build/../x", "echo > build/$x", "tail < secret"),
        *("PATH=. git status", "PATH=.; git status", "for PATH in .; do git status; done", "export A=1; date"),
        *("echo ${x@P}", "echo $((x))", "((x)); date", "[[ $x -eq 1 ]] && date", "date() { date; }"),
        *("tail <<E\n`touch x`\nE", "$x status", "./git status", "'git status'", "maker", "date -s 1", ""),
        *("bash -c 'git status'", "git status 'unclosed", "date 2>/dev/null -s 1"),
        # The grammar reads each of these as one command, with no error.
        *("echo \\ #; touch x", "echo\n\\touch x", "echo\n\\\ntouch x", "echo \r#; touch x", "date -2>/dev/null"),
        pytest.param("echo " + "a" * shell.MAX_LINE, id="too long"),
        pytest.param("(" * 2000 + "date" + ")" * 2000, id="too deep"),
    ],
)
def test_an_allowed_command_carries_nothing_with_it(line):
    assert decide(action(line), ALLOWED, None, "ask") == "ask"


@pytest.mark.parametrize(
    "line",
    [
        *("git push", "date && git push -f", "echo $(git push)", "echo `git push`", 'g"it" pu\\sh', "A=1 git push"),
        *("/usr/bin/git push", "sudo -u me git push", "timeout 5 git push", "for a in b; do git push; done"),
        *("bash -ec 'date; git push'", "env A=1 sh -c 'git push'", "eval git push", "git push; 'unclosed"),
        "echo > /etc/../etc/passwd",
    ],
)
def test_one_command_is_enough_to_deny(line):
    assert decide(action(line), [*rules("deny", "git push *", "> /etc/*"), *ALLOWED], "all", "allow") == "deny"


@pytest.mark.parametrize(
    ("line", "decision"),
    [
        ("echo 'git push'", "allow"),
        ("for a in b c; do echo $a > $a.txt; done; echo $((6 * 7))", "allow"),
        ("cat > notes <<'E'\ngit push $(x)\nE", "allow"),
        ("git commit -m \"$(cat <<'EOF'\nFix it (again)\nEOF\n)\"", "allow"),
        ("grep -E \"a$\" f; [ -f x ] && printf $'a b\\n'", "allow"),
        ("$git push", "ask"),
        ("`echo git` push", "ask"),
        ("! ! git push", "ask"),
        ("cat <<E\n\\\nE\ngit push\nE\n", "ask"),
        ("git pu\\\nsh", "ask"),
        ("echo \\ #; git push", "ask"),
    ],
)
def test_what_might_hide_a_forbidden_command_is_asked_whatever_the_turn_allows(line, decision):
    assert decide(action(line), rules("deny", "git push *"), "all", "ask") == decision


def test_the_first_rule_decides_each_command_and_the_strictest_decision_holds():
    ordered = [*rules("allow", "git push --dry-run"), *rules("ask", "git push *"), Rule(action="allow", name="Bash")]
    assert decide(action("git push --dry-run; date"), ordered, None, "deny") == "allow"
    assert decide(action("git push; date"), ordered, None, "deny") == "ask"
    assert decide(action("git push; date"), ordered[:2], None, "deny") == "deny"


@pytest.mark.parametrize(
    "spell",
    [
        lambda line: {"name": None, "input": None},
        lambda line: {"title": "Run", "input": {"command": ["/bin/bash", "-lc", line]}},
        lambda line: {"title": "Run", "input": {"command": line, "cwd": "/w"}},
        lambda line: {"title": "Run", "input": {"command": shlex.quote(line + " 'a' $x"), "cwd": "/w"}},
    ],
)
def test_each_agents_spelling_of_a_command_is_understood(spell):
    decisions = [decide(action(line, **spell(line)), ALLOWED, None, "ask") for line in ("make", "make; touch x")]
    assert decisions == ["allow", "ask"]


@pytest.mark.parametrize(
    "fields",
    [
        {"tool_kind": "other"},
        {"input": {"server": "s", "tool": "make"}},
        {"input": {"command": ["./bash", "-c", "make"]}},
    ],
)
def test_a_call_that_only_looks_like_an_allowed_command_is_not_one(fields):
    assert decide(action("make", **fields), ALLOWED, None, "ask") == "ask"


@pytest.mark.parametrize(
    ("name", "line", "allowed"),
    [
        ("git status*", "git status --short", True),
        ("git status*", "git status && touch x", False),
        ("git status*", "git status > x", False),
        ("git status*", "git status $(touch x)", False),
        ("cd * && make", "cd src && make", True),
        ("cd * && make", "cd src; touch x && make", False),
        ("date > x", "date > x", True),
        ("*", "date; touch x", True),
    ],
)
def test_a_name_that_is_a_command_carries_no_other(name, line, allowed):
    call = action(line, name=None, input=None)
    assert decide(call, [Rule(action="allow", name=name)], None, "ask") == ("allow" if allowed else "ask")


def test_bash_runs_no_command_that_a_complete_parse_lacks(tmp_path):
    pieces = [*"abc ;|\n\\'\"#()`=$\t-[]{}<>", "a ", "b ", "&&", "\\\n", "$(", "$x", "{ ", "; }", "2>&1", "\\ ", "''"]
    chance = random.Random(1)
    lines = ["a " + "".join(chance.choices(pieces, k=chance.randint(2, 7))) for _ in range(1500)]
    lines = [line for line in lines if shell.parse(line).complete and not re.search(r"[<>]\(", line)]
    script = 'PATH=/nowhere; command_not_found_handle() { printf "%s\\1" "$1" >&9; }; exec 9>&1 >/dev/null 2>&1\n'
    script += "".join(f"(eval {shlex.quote(line)}); printf '\\2' >&9\n" for line in lines)
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True, input="")
    ran = [set(names.split("\1")[:-1]) for names in done.stdout.split("\2")[:-1]]
    if not any(ran):
        pytest.skip("this bash is older than command_not_found_handle")
    assert sum(len(names) > 1 for names in ran) > 10
    for line, names in zip(lines, ran, strict=True):
        assert names <= {part.words[0] for part in shell.parse(line).parts if part.words}, line


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("git log -3 | head && make", ["git log *", "head *"]),
        ("npm run build -- --watch", ["npm run build *"]),
        ("rm -rf build", ["rm -rf build"]),
        ("git -c core.pager=x log", ["git -c core.pager=x log"]),
        ("npm exec x", ["npm exec x"]),
        ("python 'a b.py'", ["python 'a b.py'"]),
        *((line, None) for line in ("rm *", "rm $x", "ls > x", "ls; git push", "ls 'unclosed", "make")),
    ],
)
def test_an_offer_is_wide_only_for_known_programs_and_is_made_only_if_it_would_work(line, offered):
    assert rules_to_offer(action(line), [*ALLOWED, *rules("ask", "git push *")]) == offered


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        ([{"agent": "cluade"}], "no agent 'cluade'"),
        ([{"command": "make && make test"}], "one rule for each"),
        ([{"command": "make > log"}], "a rule of its own"),
        ([{"command": "make", "kind": "read"}], '"execute"'),
        ([{"command": " "}], "empty"),
        ([{"name": "Bash(git log:*)"}], 'command = "git log *"'),
        ([{"command": "git *"}, {"command": "git push *", "action": "deny"}], "above rule 1"),
        ([{"kind": "execute"}, {"command": "rm *", "action": "deny"}], "above rule 1"),
        ([{"command": "git push *", "action": "deny"}, {"command": "git *"}], None),
        ([{"command": "git *", "agent": "claude"}, {"command": "git push *"}], None),
        ([{"command": "*"}, {"command": "> build/*"}, {"kind": "edit"}], None),
        ([{"command": "grep 'a|b' *"}], None),
    ],
)
def test_a_rule_that_can_never_match_is_named(written, fault):
    faults = rule_faults([Rule(**{"action": "allow"} | rule) for rule in written], ["claude"])
    assert [fault in text for text in faults] == [True] if fault else faults == []


def test_the_parser_is_not_loaded_with_the_host():
    check = "import sys, threadhost.host.wiring; print({'tree_sitter', 'tomlkit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
