"""The [notify] table. docs/notifications.md describes each key."""

from typing import Literal, get_args

from attrs import field, frozen

Event = Literal["waiting", "failed", "completed"]


@frozen(kw_only=True)
class NotifyConfig:
    command: list[str] | None = field(default=None, repr=False)
    env: dict[str, str] = field(factory=dict, repr=False)
    events: list[Event] = field(factory=lambda: list(get_args(Event)))
    timeout: float = 30

    def __attrs_post_init__(self) -> None:
        if self.command is not None and not (self.command and self.command[0]):
            raise ValueError("command must name a program")
        if not 0 < self.timeout <= 3600:
            raise ValueError("timeout must be a number of seconds, above 0 and up to 3600")
