"""This installation of threadhost: its program, and the clients that came with it."""

import os
import shutil
import sys
from pathlib import Path

from attrs import frozen

from threadhost import build, paths


@frozen
class Installation:
    program: str
    extensions: Path
    checkout: Path | None = None  # of an editable install, which has nothing built
    home: str | None = None  # THREADHOST_HOME: an editor has to find the same host as this terminal does

    @classmethod
    def current(cls) -> "Installation":
        # An editor that was started from the desktop often lacks the shell's PATH, so name the program in full.
        found = shutil.which(sys.argv[0]) or shutil.which("threadhost")
        program = os.path.abspath(found) if found else "threadhost"
        home = paths.state_dir() if os.environ.get("THREADHOST_HOME") else None
        extensions = Path(build.extensions())
        return cls(program, extensions, None if extensions.name == "bundled" else extensions.parent, home)

    @property
    def command(self) -> list[str]:
        return ["env", f"THREADHOST_HOME={self.home}", self.program] if self.home else [self.program]

    def why_missing(self, built: str) -> str:
        """What the build hook recorded about a file that it could not build."""
        record = self.extensions / f"{built}.missing"
        return record.read_text(encoding="utf-8") if record.exists() else "It has not been built."


def is_threadhost(program: object) -> bool:
    """Whether a setting names this program, and not one that the user put in between, such as ssh."""
    return isinstance(program, str) and os.path.basename(program) == "threadhost"
