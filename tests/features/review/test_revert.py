"""Files come back exactly, and what the user did since is never lost."""

import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.repository import LINES
from threadhost.features.review import diffs
from threadhost.features.review.diffs import patches
from threadhost.features.review.revert import carry_out, plan_revert
from threadhost.features.review.versions import combined

ODD_NAMES = ["a b", "-rf", ":(glob)*", "*", 'q"uo\\te', "new\nline", "tab\t", "üñí 文", "git~1", " ", ".git.txt"]
ODD_NAMES += [os.fsdecode(b"caf\xe9")] if sys.platform == "linux" else []


def edited(*numbers, text=LINES, by="agent"):
    for number in numbers:
        text = text.replace(f"line {number}\n", f"{by} {number}\n")
    return text


def check_round_trip(project, script):
    """Revert a turn that runs the shell script, and then undo the revert."""
    before = project.picture()
    with project.turn():
        subprocess.run(["sh", "-ec", script], cwd=project.root, check=True)
    after = project.picture()
    assert after != before
    assert project.revert() == {}
    assert project.picture() == before
    assert project.revert(project.plan.steps) == {}
    files = {name: content for name, content in after.items() if content}
    assert {name: content for name, content in project.picture().items() if content} == files


@pytest.mark.parametrize(
    ("setup", "turn"),
    [
        (":", "chmod +x a.txt"),
        (":", "chmod 600 a.txt"),
        ("chmod 600 a.txt", "rm a.txt"),
        ("chmod 750 a.txt", "chmod 644 a.txt; echo x > a.txt"),
        ("chmod 444 a.txt", "rm -f a.txt; echo x > a.txt"),
        ("ln -s a.txt link", "ln -sf nowhere link"),
        ("ln -s src link", "rm link"),
        ("ln -s a.txt link", "rm link; echo x > link"),
        (":", "rm a.txt; ln -s src a.txt"),
        (":", "rm a.txt; mkdir -p a.txt/deep; echo x > a.txt/deep/x"),
        (":", "rm -r src; echo x > src"),
        (":", "mv src moved; ln -s moved src"),
        ("ln -s src link", "rm link; mkdir link; echo x > link/b.txt"),
        (r"printf '\0\1\377' > bin", r"printf '\0\2' > bin"),
        (r"printf 'caf\351' > latin", "echo x >> latin"),
        (": > nothing", "rm nothing; : > other"),
        (":", "mkdir -p x/y/z; echo x > x/y/z/file"),
        ("mkdir -p was/empty", "echo x > was/empty/file"),
        ("rm src/b.txt", "echo x > src/file"),
    ],
)
def test_it_comes_back_exactly(project, setup, turn):
    project.checkpoints.take("thread")
    subprocess.run(["sh", "-ec", setup], cwd=project.root, check=True)
    check_round_trip(project, turn)


@pytest.mark.parametrize(
    "attributes", ["", "* text=auto", "* text eol=crlf", "* ident", "* filter=upper", "* working-tree-encoding=UTF-16"]
)
def test_bytes_are_never_converted(project, attributes):
    for scope in ("--global", "--local"):
        project.git("config", scope, "core.autocrlf", "true")
        project.git("config", scope, "filter.upper.clean", "tr a-z A-Z")
    project.write({".gitattributes": attributes, "crlf": "a\r\nb\r\n", "mixed": "a\r\nb\nc\r", "id": "$Id: x $\n"})
    check_round_trip(project, r"printf 'a\nb\n' > crlf; rm mixed; echo '$Id$' > id")


def test_odd_names(project):
    project.write({f"{name}/{name}": "old\n" for name in ODD_NAMES})
    picture = project.picture()
    with project.turn():
        project.write({path: "new\n" for name in ODD_NAMES for path in (f"{name}/{name}", f"src/{name}")})
    shown = [patch.shown() for patch in patches(project.shadow, project.last.changes)]
    assert len({file.path.encode() for file in shown}) == 2 * len(ODD_NAMES)
    assert all(file.diff.endswith("+new\n") and file.diff.count("\n") == 6 for file in shown)
    assert project.revert() == {}
    assert project.picture() == picture


def test_the_users_later_edit_and_mode_survive(project):
    project.write({"a.txt": LINES.replace("\n", "\r\n")})
    with project.turn():
        project.write({"a.txt": edited(2).replace("\n", "\r\n")})
    project.write({"a.txt": edited(2, 30).replace("\n", "\r\n")})
    (project.root / "a.txt").chmod(0o700)
    for _ in range(2):
        assert project.revert() == {}
        assert project.picture()["a.txt"] == (0o100700, edited(30).replace("\n", "\r\n").encode())
    assert project.plan.steps == []


@pytest.mark.parametrize(
    ("turn", "since", "reason"),
    [
        ("echo agent >> a.txt", "echo user >> a.txt", "same lines"),
        ("echo agent >> a.txt", "rm a.txt", "deleted since"),
        ("rm a.txt", "echo user > a.txt", "created again"),
        ("echo agent > new", "echo user >> new", "after it was created"),
        (r"printf '\0' >> a.txt", "echo user >> a.txt", "binary"),
        ("chmod 755 a.txt", "chmod 600 a.txt", "mode"),
        ("echo agent >> a.txt", "mv a.txt real; ln -s real a.txt", "symbolic link"),
        ("rm a.txt", "mkdir a.txt; echo user > a.txt/x", "now a folder"),
        ("rm -r src", "echo user > src", "now a file"),
        ("rm -r src", "mkdir other; ln -s other src", "now a symbolic link"),
        ("echo agent >> src/b.txt", "mv src other; ln -s other src", "deleted since"),
    ],
)
def test_a_conflict_touches_nothing_and_says_why(project, turn, since, reason):
    with project.turn():
        subprocess.run(["sh", "-ec", turn], cwd=project.root, check=True)
    subprocess.run(["sh", "-ec", since], cwd=project.root, check=True)
    picture = project.picture()
    (said,) = project.revert().values()
    assert reason in said
    assert project.picture() == picture


def test_a_save_between_the_plan_and_the_writing_wins(project):
    with project.turn():
        project.write({"a.txt": "agent", "new": "agent"})
    plan = plan_revert(project.shadow, project.last.changes)
    project.write({"a.txt": "user", "new": "user"})
    picture = project.picture()
    carry_out(project.shadow, plan)
    assert sorted(plan.conflicts) == ["a.txt", "new"]
    assert project.picture() == picture


def test_several_turns_at_once_keep_the_edits_between_them(project):
    changes = []
    for number in (2, 3, 4):
        with project.turn():
            project.write({"a.txt": edited(number, text=project.read("a.txt")), "new": str(number)})
        changes += project.last.changes
        project.write({"a.txt": edited(number * 10, text=project.read("a.txt"), by="user")})
    whole, new = (patch.shown() for patch in patches(project.shadow, combined(project.shadow, changes)))
    assert "+agent 2\n+agent 3\n+agent 4\n" in whole.diff
    assert "user" not in whole.diff
    assert (new.status, new.diff.splitlines()[-2]) == ("added", "+4")
    assert project.revert(changes[2:]) == {}
    assert project.revert(changes) == {}
    assert project.read("a.txt") == edited(20, 30, 40, by="user")
    assert not (project.root / "new").exists()


def test_hunks_are_reverted_one_by_one(project):
    with project.turn():
        project.write({"a.txt": edited(2, 20, 39)})
    (patch,) = patches(project.shadow, project.last.changes)
    first, second, third = patch.hunks
    for hunk, left in ((second, (2, 39)), (third, (2,)), (first, ())):
        assert project.revert([patch.only(project.shadow, [e for id, e in patch.edits() if id == hunk])]) == {}
        assert project.read("a.txt") == edited(*left)


LINE = st.sampled_from([b"a\n", b"b\r\n", b"\n", b"\r", b"\\ x\n", b"@@ -1 +1 @@\n", b"diff --git a/0 b/0\n", b"\xff"])
TEXT = st.lists(LINE, max_size=4).map(b"".join)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(old=st.tuples(TEXT, TEXT), new=st.tuples(TEXT, TEXT), middle=st.sampled_from([b"", LINES.encode()]))
def test_all_hunks_together_are_the_whole_change(project, old, new, middle):
    project.write({"a.txt": middle.join(old)})
    with project.turn():
        project.write({"a.txt": middle.join(new)})
    for patch in patches(project.shadow, project.last.changes):
        assert patch.only(project.shadow, [edit for _, edit in patch.edits()]) == patch.change
    assert project.revert() == {}
    assert (project.root / "a.txt").read_bytes() == middle.join(old)


def test_git_can_apply_the_diffs(project):
    picture = project.picture()
    with project.turn():
        project.write({"a.txt": edited(2, 30) + "no end", "new file": "x\n", "empty": ""})
        (project.root / "a.txt").chmod(0o755)
        shutil.rmtree(project.root / "src")
    diff = project.root.with_name("turn.diff")
    diff.write_text("".join(patch.shown().diff for patch in patches(project.shadow, project.last.changes)))
    project.git("apply", "--reverse", str(diff))
    assert project.picture() == picture


def test_binary_and_overlong_files_have_no_hunks(project, monkeypatch):
    monkeypatch.setattr(diffs, "MAX_DIFF_BYTES", 300)
    with project.turn():
        project.write({"a.txt": None, "bin": b"\0", "small": "x\n"})
    seen = [(patch.too_long, patch.binary, len(patch.hunks)) for patch in patches(project.shadow, project.last.changes)]
    assert seen == [(True, False, 0), (False, True, 0), (False, False, 1)]
