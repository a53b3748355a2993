"""Another commit of this repository, installed as a user would have it."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path


def install(commit: str) -> str:
    """The path of its `threadhost` program. The installation stays in the cache for the next run."""
    command = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{commit}^{{commit}}"]
    if not (full := subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.strip()):
        sys.exit(f"This repository has no commit named {commit!r}.")
    folder = Path(os.environ["CACHE"], "commits", full).resolve()
    if not (folder / "installed").exists():
        print(f"Installing commit {commit} ...", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        venv.create(folder, symlinks=True)
        with tempfile.TemporaryDirectory() as source:
            subprocess.run(["tar", "-xC", source], input=subprocess.check_output(["git", "archive", full]), check=True)
            pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "--disable-pip-version-check"]
            subprocess.run([*pip, "install", "--quiet", "-c", f"{source}/constraints.txt", source], check=True)
        (folder / "installed").touch()
    return str(folder / "bin/threadhost")
