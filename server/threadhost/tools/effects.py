"""What the broker wants done."""

from typing import Literal

from attrs import frozen

from threadhost.threads.model import Json
from threadhost.tools.calls import Job


@frozen
class Run:
    job: Job
    editor: str


@frozen
class Ask:
    """Get an approval, and report it with `decided`."""

    job: Job


@frozen
class Deadline:
    """Call `expired` after this one of the `timeouts`."""

    job: Job
    timeout: Literal["editor", "tool"]


@frozen
class Release:
    """Withdraw the job's run or question, and stop its deadline."""

    job: Job


@frozen
class Answer:
    invocation: int
    result: Json


@frozen
class Record:
    """The entry of the job's call is out of date."""

    job: Job


Effect = Run | Ask | Deadline | Release | Answer | Record
