"""Running git from blocking code that the host's loop can wait for, and stop."""

import asyncio
import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import IO, TypeVar

import anyio
from attrs import define, field, frozen

from threadhost.errors import HostError

T = TypeVar("T")

DEADLINE = 300.0
# Of the user's GIT_ variables, only these: the others would point git at another repository or at a program.
_CONFIG_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_NO_PROGRAMS = {"core.fsmonitor": "", "core.hooksPath": os.devnull, "submodule.recurse": "false"}


class GitFailed(HostError):
    def __init__(self, message: str) -> None:
        super().__init__("refused", message)


class _Stopped(Exception):
    pass


@define
class _Job:
    stopped: bool = False
    processes: set[subprocess.Popen[bytes]] = field(factory=set)

    def stop(self) -> None:
        self.stopped = True
        for process in list(self.processes):
            _kill(process)


_job: ContextVar[_Job] = ContextVar("job")


async def run_in_worker(work: Callable[[], T], seconds: float = DEADLINE) -> T:
    """Run `work` in a thread of its own. When cancelled or late, end its git processes and wait for it."""
    job, context = _Job(), copy_context()
    context.run(_job.set, job)
    executor = ThreadPoolExecutor(1, "git")
    result = asyncio.get_running_loop().run_in_executor(executor, context.run, work)
    executor.shutdown(wait=False)
    try:
        with anyio.fail_after(seconds):
            return await asyncio.shield(result)
    except TimeoutError:
        raise HostError("refused", f"git did not finish within {seconds:g} seconds") from None
    except OSError as error:
        raise HostError("refused", ": ".join(map(str, filter(None, [error.filename, error.strerror])))) from None
    finally:
        job.stop()
        with anyio.CancelScope(shield=True):
            await asyncio.gather(result, return_exceptions=True)


def stop_if_asked() -> None:
    if (job := _job.get(None)) and job.stopped:
        raise _Stopped


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


@frozen
class Git:
    folder: str
    environment: Mapping[str, str]

    @classmethod
    def of_user(cls, folder: str, settings: Mapping[str, str] | None = None) -> "Git":
        """Reads the user's repository and configuration, and runs no hook or monitor that they name."""
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name in _CONFIG_VARIABLES
        }
        quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "", "GIT_FLUSH": "0"}
        return cls(folder, environment | quiet).with_settings({**_NO_PROGRAMS, **(settings or {})})

    def with_settings(self, settings: Mapping[str, str]) -> "Git":
        """These replace any that were given before."""
        variables = {"GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return self.with_variables(**variables)

    def with_variables(self, **variables: str) -> "Git":
        return Git(self.folder, {**self.environment, **variables})

    def __call__(self, *arguments: str, feed: Iterable[bytes] = (), allow: Iterable[int] = ()) -> bytes:
        with self.start(*arguments, feed=feed, allow=allow) as output:
            return output().read()

    def line(self, *arguments: str, feed: Iterable[bytes] = (), allow: Iterable[int] = ()) -> str:
        return os.fsdecode(self(*arguments, feed=feed, allow=allow)).removesuffix("\n")

    @contextlib.contextmanager
    def start(
        self, *arguments: str, feed: Iterable[bytes] = (), allow: Iterable[int] = ()
    ) -> Iterator[Callable[[], IO[bytes]]]:
        """Yields a function that waits for git and returns its output. `allow` is the exit codes besides 0."""
        job = _job.get(None) or _Job()
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                ["git", *arguments],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=errors,
                start_new_session=True,
            )

            def output() -> IO[bytes]:
                code = process.wait()
                stop_if_asked()
                if code and code not in allow:
                    errors.seek(0)
                    said = " ".join(errors.read(600).decode(errors="replace").split()) or f"exit code {code}"
                    raise GitFailed(f"git {arguments[0]} failed: {said}")
                out.seek(0)
                return out

            job.processes.add(process)
            try:
                stop_if_asked()
                assert process.stdin
                # A git that ends early says why in its exit code.
                with contextlib.suppress(BrokenPipeError), process.stdin:
                    process.stdin.writelines(feed)
                yield output
            finally:
                _kill(process)
                process.wait()
                job.processes.discard(process)


def joined(paths: Iterable[str]) -> Iterator[bytes]:
    """Input for git's -z."""
    return (os.fsencode(path) + b"\0" for path in paths)


def split(output: bytes) -> list[str]:
    """Output of git's -z."""
    return os.fsdecode(output).split("\0")[:-1]


def is_work_tree(folder: str) -> bool:
    marker = f"{folder}/.git"
    # Asked of every parent folder at every turn, and `access` says no without the cost of an exception.
    return os.access(marker, os.F_OK) and (os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD")))


def work_tree_of(folder: str) -> str | None:
    """The top of the work tree that holds `folder`. Starts no process."""
    top = start = os.path.realpath(folder)
    while not is_work_tree(top):
        if top == (top := top.rpartition("/")[0] or "/"):
            return None
    # A repository of dotfiles would claim every folder of the user's, and all that is in them.
    return None if top != start and top == os.path.realpath(os.path.expanduser("~")) else top
