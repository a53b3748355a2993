"""A git repository as a user would have it."""

import os
import stat
import subprocess
from pathlib import Path

LINES = "".join(f"line {number}\n" for number in range(1, 41))


class Repository:
    def __init__(self, root: Path, home: Path) -> None:
        self.root = root
        self._env = {"PATH": os.environ["PATH"], "HOME": str(home)}

    def git(self, *arguments: str) -> str:
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"]
        options = {"cwd": self.root, "env": self._env, "capture_output": True, "text": True}
        done = subprocess.run(["git", *identity, *arguments], **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def write(self, files: dict[str, str | bytes | None]) -> None:
        """None deletes."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files: dict[str, str | bytes | None]) -> "Repository":
        self.root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")
        self.write(files)
        self.git("add", "--force", "--", *(f":(literal){name}" for name in files))
        self.git("commit", "-qm", "commit")
        return self

    def read(self, name: str) -> str:
        return (self.root / name).read_bytes().decode()

    def picture(self, folder: str = "") -> dict[str, tuple[int, bytes] | None]:
        """Every file's mode and bytes, and every folder, without looking into a `.git` below `folder`."""
        found = {}
        for parent, folders, files in os.walk(self.root / folder):
            folders[:] = [name for name in folders if name != ".git"]
            for path in (Path(parent, name) for name in [*folders, *files]):
                mode = path.lstat().st_mode
                if stat.S_ISDIR(mode):
                    content = None
                else:
                    content = mode, os.readlink(bytes(path)) if stat.S_ISLNK(mode) else path.read_bytes()
                found[str(path.relative_to(self.root))] = content
        return found

    def plant_programs(self, marker: Path) -> None:
        """Name a program everywhere that git would run one. Each leaves `marker` behind."""
        program = marker.with_name("program")
        program.write_text(f"#!/bin/sh\necho \"$0 $*\" >> '{marker}'\ncat\n")
        program.chmod(0o755)
        hooks = self.root / ".git" / "hooks"
        hooks.mkdir(exist_ok=True)
        for hook in ("post-checkout", "post-index-change", "reference-transaction", "pre-commit", "pre-auto-gc"):
            (hooks / hook).symlink_to(program)
        self.write({".git/info/attributes": "* filter=a.b diff=planted merge=planted\n"})
        for scope in ("--local", "--global"):
            self.git("config", scope, "filter.a.b.required", "true")
            for key in ("filter.a.b.clean", "filter.a.b.smudge", "diff.planted.textconv", "diff.external"):
                self.git("config", scope, key, str(program))
            for key in ("merge.planted.driver", "core.fsmonitor", "gpg.program"):
                self.git("config", scope, key, str(program))
            self.git("config", scope, "commit.gpgSign", "true")
