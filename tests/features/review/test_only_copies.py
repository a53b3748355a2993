"""No revert destroys what it cannot bring back, and each says what it could not."""

import random
import re

import pytest

from threadhost.features.review import scan

LIMIT = 2000


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(scan, "MAX_FILE_BYTES", LIMIT)


def test_an_ignored_file_that_was_moved_into_sight_is_moved_back(work, repository):
    repository.write({".gitignore": "/src/local.cfg\n", "src/local.cfg": "precious"})
    picture = repository.picture()
    work.run("mv src server")
    result = work.revert()
    assert (result["conflicts"], result["unrestorable"]) == ([], {})
    assert repository.picture() == picture


def test_an_archive_of_a_large_file_is_kept_until_forced(work, repository):
    repository.write({"data.csv": "1,2\n" * LIMIT})
    work.run("gzip <data.csv >data.csv.gz; rm data.csv; echo more >>a.txt")
    result = work.revert()
    assert (result["reverted"], result["kept"], list(result["unrestorable"])) == (
        ["a.txt"],
        ["data.csv.gz"],
        ["data.csv"],
    )
    assert "only copy of data.csv" in result["reasons"]["data.csv.gz"]
    assert work.revert(paths=result["kept"], force=True)["summary"] == "Removed data.csv.gz."
    assert work.ask("revert/undo")["summary"] == "Restored data.csv.gz."


@pytest.mark.parametrize(
    ("script", "path", "said"),
    [
        ("rm my.log", "my.log", "was removed"),
        ("echo more >>my.log", "my.log", "was changed"),
        ("mv my.log src", "my.log", "moved to src/my.log"),
        ("mv big other", "big", "moved to other"),
        ("echo small >big", "big", "was changed"),
        ("cp big a.txt", "a.txt", "leaves it as it is"),
        ("rm -rf inner", "inner/.git", "its history"),
    ],
)
def test_what_cannot_be_brought_back_is_named(work, repository, script, path, said):
    repository.write({"my.log": "mine", "big": "x" * (LIMIT + 1)})
    work.sh("git init -q inner; echo x >inner/x")
    work.run(script)
    named = work.ask("turn/revert")["unrestorable"]
    assert list(named) == [path]
    assert said in named[path]


def test_a_file_brought_in_from_elsewhere_is_kept(work, host, repository):
    (host.root / "download").write_text("precious")
    work.run("mv ../download .")
    assert work.revert()["kept"] == ["download"]


def test_half_of_a_move_is_not_reverted(work, repository):
    work.run("mv a.txt b.txt")
    assert work.revert(paths=["b.txt"])["kept"] == ["b.txt"]
    assert work.revert(paths=["a.txt"])["reverted"] == ["a.txt"]
    assert work.revert(paths=["b.txt"])["reverted"] == ["b.txt"]


class Scenario:
    """Random work on files whose lines are all different. The lines marked "keep" are those that no turn made."""

    def __init__(self, work, repository, seed):
        self.work, self.repository, self.random, self.count = work, repository, random.Random(seed), 0
        repository.commit(
            {".gitignore": "*.log\ncache/\nout/\n/src/local\n", "one": self.text(), "src/two": self.text()}
        )
        work.sh(f"git switch -qc up; echo '{self.text()}' >theirs; git add .; git commit -qm up; git switch -q main")
        repository.write({name: self.text() for name in ("draft", "a.log", "src/local", "cache/x", "mine")})
        repository.write({"large": self.text() + " " * LIMIT})
        work.open("mine")

    def text(self, kind="keep"):
        self.count += 1
        return f"{kind}-{self.count}-\n"

    def files(self):
        return sorted(name for name, file in self.repository.picture().items() if file and name != ".gitignore")

    def precious(self):
        contents = b"".join(file[1] for file in self.repository.picture().values() if file)
        return set(re.findall(rb"keep-\d+-", contents.lower()))

    def act(self):
        file = self.random.choice([name for name in self.files() if name not in ("mine", "theirs")])
        target = self.random.choice(["new{}", "new{}.log", "out/new{}", *{"a.txt"} - {file}]).format(
            self.text("n")[:-1]
        )
        scripts = [
            f"mv {file} {target}",
            f"mv {file} {target}; echo made >>{target}",
            f"tr -d ' ' <{file} | tr a-z A-Z >.t; rm {file}; mv .t packed{self.count}",
            f"cat {file} >.t; rm {file}; cat .t >>{target}; rm .t",
            f"rm {file}",
            f"echo made >>{file}",
            f"head -c {LIMIT} /dev/zero | tr '\\0' ' ' >>{file}",
            f"test ! -d src || mv src src{self.count}",
            "echo '*.log' >.gitignore",
            "echo 'new*' >>.gitignore",
            "git commit -qa --allow-empty -m made",
            "git merge -q --no-edit up >/dev/null 2>&1 || true",
        ]
        if self.random.random() < 0.15:
            self.work.save("mine", self.repository.read("mine") + self.text())
        else:
            self.work.sh("mkdir -p out; " + self.random.choice(scripts))


@pytest.mark.parametrize("seed", [*range(10), 53, 96])
def test_no_revert_loses_what_no_turn_made(work, repository, seed):
    scenario = Scenario(work, repository, seed)
    at_first, names = scenario.precious(), scenario.files()
    for _ in range(scenario.random.randint(1, 2)):
        with work.turn():
            for _ in range(scenario.random.randint(1, 4)):
                scenario.act()
    if gone := sorted(set(names) - set(scenario.files()))[: seed % 2]:
        repository.write({gone[0]: scenario.text()})  # the user makes it again, so that it cannot come back
    before = scenario.precious()
    result = work.ask("thread/revert")
    assert before <= scenario.precious(), result
    assert at_first <= scenario.precious() or result["unrestorable"] or result["conflicts"]
