"""What the scripted agent needs from the operating system."""

import os
import subprocess
import sys
from collections.abc import Mapping


class System:
    """The streams, the environment and the calls of a real process. ``support.fake_launcher`` stands in for them."""

    def __init__(self, stdin, stdout, env: Mapping[str, str], pid: int) -> None:
        self.stdin, self.stdout, self.env, self.pid = stdin, stdout, env, pid

    def write_stderr(self, text: str) -> None:
        sys.stderr.write(text)
        sys.stderr.flush()

    def start(self, command: list[str], env: Mapping[str, str]):
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)

    def exit(self, code: int) -> None:
        os._exit(code)
