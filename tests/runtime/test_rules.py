import os

import pytest

from threadhost.model.approvals import Action, Rule, decide, option_for


def check(rule, **call):
    action = Action(**{"agent": "claude", "folder": "/w[1]", "kind": "edit", "name": "Write"} | call)
    return decide(action, [rule], None, "ask")


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("src/**", "/w[1]/src/a/b.py", True),
        ("src/*.py", "/w[1]/src/a/b.py", False),
        ("**/*.py", "/w[1]/b.py", True),
        ("*.py", "/w[1]/deep/b.py", True),
        ("*.py", "/elsewhere/b.py", False),
        ("docs", "/w[1]/docs/a.md", True),
        ("./docs/", "/w[1]/docs/a.md", True),
        ("docs", "/w[1]/docs2/a.md", False),
        ("**", "/w[1]-sibling/a", False),
        ("/etc/**", "/etc/passwd", True),
        ("/", "/etc/passwd", True),
    ],
)
def test_paths(glob, path, matches):
    assert check(Rule(action="allow", path=glob), paths=(path,)) == ("allow" if matches else "ask")


def test_allowing_takes_every_path_and_denying_takes_one():
    paths = ("/w[1]/src/a", "/etc/passwd")
    assert check(Rule(action="allow", path="src/**"), paths=paths) == "ask"
    assert check(Rule(action="deny", path="src/**"), paths=paths) == "deny"
    assert check(Rule(action="allow", path="**")) == "ask"


def test_every_field_of_a_rule_must_match():
    rule = Rule(action="allow", agent="claude", kind="edit", name="Wr*")
    assert check(rule) == "allow"
    assert {check(rule, agent="codex"), check(rule, kind="execute"), check(rule, name="Bash")} == {"ask"}


def test_a_rule_outranks_the_turn_and_read_only_tools():
    peek = Action(agent="a", folder="/w", kind="other", name="peek", read_only_client_tool=True)
    assert decide(peek, [], "none", "deny") == "allow"
    assert decide(peek, [Rule(action="deny", name="peek")], "all", "allow") == "deny"


def test_a_rule_never_picks_an_option_that_the_agent_would_keep():
    options = [{"optionId": "always", "kind": "allow_always"}, {"optionId": "once", "kind": "allow_once"}]
    assert (option_for("allow", options), option_for("allow", options[:1])) == ("once", None)


def test_links_cannot_dodge_a_denial_or_widen_an_allowance(tmp_path):
    work, private = tmp_path / "work", tmp_path / "private"
    work.mkdir()
    private.mkdir()
    (work / "src").symlink_to(private)
    (work / ".env").symlink_to(private / "real")

    def decision(action, glob, path):
        return check(Rule(action=action, path=glob), folder=str(work), paths=(str(path),), resolve=os.path.realpath)

    assert decision("deny", f"{work}/src/**", private / "key") == "deny"
    assert decision("deny", "../private/**", work / "src/key") == "deny"
    assert decision("deny", ".env", work / ".env") == "deny"
    assert decision("allow", "src/**", work / "src/key") == "ask"
