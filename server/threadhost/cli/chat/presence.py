"""Whether a person is looking at the chat, as far as a terminal can tell."""

import time
from collections.abc import Callable

# How long after a key a person counts as there. Many terminals, and tmux by default, do not report the focus.
WITH_FOCUS, FOCUS_UNKNOWN = 120.0, 10.0


class Presence:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._focused: bool | None = None
        self._last_sign = clock()

    def key_pressed(self) -> None:
        self._last_sign = self._clock()
        if self._focused is False:
            self._focused = True

    def focus_changed(self, focused: bool) -> None:
        self._focused, self._last_sign = focused, self._clock()

    @property
    def looking(self) -> bool:
        patience = WITH_FOCUS if self._focused else FOCUS_UNKNOWN
        return self._focused is not False and self._clock() - self._last_sign < patience

    @property
    def surely_looking(self) -> bool:
        return self.looking and bool(self._focused)
