"""What the broker wants done."""

from typing import Literal

from attrs import frozen

from threadhost.features.tools.calls import Job
from threadhost.jsonvalues import Json


@frozen
class RunTool:
    job: Job
    editor: str


@frozen
class AskPermission:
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


Effect = RunTool | AskPermission | Deadline | Release | Answer | Record
