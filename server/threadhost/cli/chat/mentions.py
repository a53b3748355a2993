"""`@path` in a message: finding files as they are typed, and attaching them."""

import os
import re
import subprocess
import time

from threadhost.cli.attachments import attachment
from threadhost.cli.output import Json

MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|(\S+))')
MOST_MATCHES = 50
LIST_SECONDS = 10


def prompt_blocks(text: str, folder: str) -> list[Json]:
    """The text, and each file that it mentions. Any other @word is only text."""
    found = []
    for quoted, bare in MENTION.findall(text):
        names = [quoted] if quoted else [bare, bare.rstrip(".,;:!?)")]
        candidates = (os.path.join(folder, os.path.expanduser(name)) for name in names if name)
        if path := next(filter(os.path.isfile, candidates), None):
            found.append(os.path.normpath(path))
    return [{"type": "text", "text": text.strip()}, *map(attachment, dict.fromkeys(found))]


def mention(path: str) -> str:
    return f'@"{path}"' if re.search(r"\s", path) else f"@{path}"


class FileFinder:
    """Searches the files that git knows or would add. Any other file is reached folder by folder, as in a shell."""

    def __init__(self) -> None:
        self._listed: tuple[str, float, list[str]] = ("", 0.0, [])

    def find(self, folder: str, typed: str) -> list[str]:
        wanted = typed.lower()
        # Each gap stops at the next letter, so that a search never backtracks.
        scattered = re.compile("".join(f"[^{letter}]*{letter}" for letter in map(re.escape, wanted)))

        def rank(path: str) -> tuple[bool, bool, int]:
            return not os.path.basename(path).lower().startswith(wanted), wanted not in path.lower(), len(path)

        matches = sorted((path for path in self._files(folder) if scattered.match(path.lower())), key=rank)
        return list(dict.fromkeys([*_in_folder(folder, typed), *matches[:MOST_MATCHES]]))[:MOST_MATCHES]

    def _files(self, folder: str) -> list[str]:
        if self._listed[0] != folder or time.monotonic() > self._listed[1]:
            # A repository's own fsmonitor setting names a program to run.
            command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
            try:
                listing = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL).stdout
            except OSError:
                listing = b""
            self._listed = folder, time.monotonic() + LIST_SECONDS, os.fsdecode(listing).split("\0")[:-1]
        return self._listed[2]


def _in_folder(folder: str, typed: str) -> list[str]:
    parent, start = os.path.split(typed)
    try:
        with os.scandir(os.path.join(folder, os.path.expanduser(parent))) as entries:
            names = [it.name + "/" * it.is_dir() for it in entries if it.name.startswith(start)]
    except OSError:
        return []
    return [os.path.join(parent, name) for name in sorted(names) if start or not name.startswith(".")]
