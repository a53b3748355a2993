"""Which paths the user's git ignores. Paths are relative to the work tree's top; a folder's ends in a slash."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from attrs import frozen

from threadhost.errors import HostError
from threadhost.features.review.git import Git, GitFailed, is_work_tree, joined, split


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, without the top."""
    end = len(path) - 1
    while (end := path.rfind("/", 0, end)) > 0:
        yield path[: end + 1]


@frozen
class _Tracked:
    """Which of `asked` the repository tracks, or tracks something in, while its index is at `stamp`."""

    stamp: tuple[int, ...]
    asked: set[str]
    paths: set[str]


class Ignores:
    """The ignore rules of a work tree. Asks the repository nearest to each path, so a submodule has its own.

    `repositories` collects those that it has met. A top that is no repository has no rules to say what is safe to
    record, so there all is ignored but its repositories and the files directly in it that are not hidden.
    """

    def __init__(self, root: str) -> None:
        self.repositories: set[str] = set()
        self._root = root
        self._indexes: dict[str, str] = {}
        self._tracked: dict[str, _Tracked] = {}

    def among(self, paths: Iterable[str]) -> set[str]:
        nearest: dict[str, str] = {"": ""}

        def repository_of(path: str) -> str:
            folder = next(folders_above(path), "")
            if folder not in nearest:
                nearest[folder] = folder if is_work_tree(os.path.join(self._root, folder)) else repository_of(folder)
            return nearest[folder]

        groups: defaultdict[str, list[str]] = defaultdict(list)
        for path in paths:
            repository = repository_of(path)
            groups[repository].append(path.removeprefix(repository))
        ignored: set[str] = set()
        self.repositories |= groups.keys()
        if "" in groups and not is_work_tree(self._root):
            ignored.update(path for path in groups.pop("") if not self._is_covered_without_rules(path))
        for repository, own in groups.items():
            try:
                ignored.update(repository + path for path in self._ask(repository, own))
            except GitFailed as error:
                if not repository:
                    raise HostError("refused", error.message) from None
                # The rules of a broken inner repository are unknown, so nothing in it is safe to record.
                ignored.update(repository + path for path in own)
        return ignored

    def _is_covered_without_rules(self, path: str) -> bool:
        return path[0] != "." and ("/" not in path or is_work_tree(os.path.join(self._root, path)))

    def _ask(self, repository: str, paths: list[str]) -> set[str]:
        git = Git.of_user(os.path.join(self._root, repository))
        # With the index, check-ignore is quadratic. "./" keeps a leading colon from being read as magic.
        asked = {"./" + path.removesuffix("/"): path for path in paths}
        answer = git("check-ignore", "--no-index", "-z", "--stdin", feed=joined(asked), allow=[1])
        matched = {asked[path] for path in split(answer)}
        return matched and matched - self._tracked_among(git, matched)

    def _tracked_among(self, git: Git, matched: set[str]) -> set[str]:
        stamp = self._index_stamp(git)
        known = self._tracked.get(git.folder)
        if known and known.stamp == stamp and matched <= known.asked:
            return known.paths
        files = split(git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))
        paths = {path for file in files for path in (file, file + "/", *folders_above(file))}
        asked = matched | known.asked if known and known.stamp == stamp else matched
        self._tracked[git.folder] = _Tracked(stamp, asked, paths)
        return paths

    def _index_stamp(self, git: Git) -> tuple[int, ...]:
        if not os.path.exists(index := self._indexes.get(git.folder, "")):
            index = self._indexes[git.folder] = os.path.join(git.folder, git.line("rev-parse", "--git-path", "index"))
        try:
            status = os.stat(index)
        except FileNotFoundError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns
