"""Blame of a file with 1,000 turns behind it, against `git blame` on the same versions as commits."""

import random
import subprocess

from benchmarks.measuring import RUNS, compare, median_ms, scratch_host
from support.repository import Repository

TURNS = 1000
THREADS = 10
LINES = 1000
NAME = "src/module.py"


def versions() -> list[str]:
    """Each replaces up to three lines of the one before with one to three new ones."""
    rng, lines = random.Random(1), [f"value_{number} = {number}\n" for number in range(LINES)]
    texts = ["".join(lines)]
    for turn in range(TURNS):
        at = rng.randrange(len(lines))
        lines[at : at + rng.randint(0, 3)] = [f"turn_{turn}_{n} = {turn}\n" for n in range(rng.randint(1, 3))]
        texts.append("".join(lines))
    return texts


def commit_all(repository: Repository, texts: list[str]) -> None:
    """As one pack, which is how git reads a history fastest."""
    commit = "commit refs/heads/main\ncommitter t <t@example.com> {} +0000\ndata 0\nM 644 inline {}\ndata {}\n{}\n"
    script = "".join(commit.format(number, NAME, len(text), text) for number, text in enumerate(texts))
    subprocess.run(["git", "fast-import", "--quiet", "--force"], cwd=repository.root, input=script.encode(), check=True)
    repository.git("reset", "-q")
    repository.git("gc", "-q")


def main() -> None:
    with scratch_host() as host:
        texts = versions()
        repository = Repository(host.workspace, host.root).commit({NAME: texts[0]})
        editor = host.editor()
        views = [editor.create() for _ in range(THREADS)]
        for number, text in enumerate(texts[1:]):
            turn = editor.start(view := views[number % THREADS], ["gate", f"g{number}"])
            host.at_gate(f"g{number}")
            repository.write({NAME: text})
            host.open_gate(f"g{number}")
            view.ended(turn)
        commit_all(repository, texts)

        def blame() -> list[dict]:
            return editor.call("threadhost/file/blame", {"path": str(host.workspace / NAME)})["spans"]

        lines = texts[-1].splitlines()
        turns = {view.id: number for number, view in enumerate(views)}
        found = {
            n: span["turnIndex"] * THREADS + turns[span["threadId"]]
            for span in blame()
            for n in range(span["line"], span["endLine"] + 1)
        }
        assert found == {n: int(line.split()[-1]) for n, line in enumerate(lines, 1) if line.startswith("turn")}
        pairs = [(median_ms(blame, 3), median_ms(lambda: repository.git("blame", NAME), 3)) for _ in range(RUNS)]
        compare("Blame of 1,000 turns, against git blame", pairs, 3)
