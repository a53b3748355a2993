"""Turns that the user took back in the agent's own program. A thread keeps them, and each has a notice."""

from collections.abc import Iterable

from threadhost.model.thread import Entry, Notice, Turn

REWOUND = "rewound"


def rewound_notice(first: Turn) -> Notice:
    """The same for each turn that one rewind took back."""
    text = f"The session was taken back to before turn {first.index + 1}, and the agent forgot this turn."
    return Notice(code=REWOUND, text=text)


def rewind_of(entries: Iterable[Entry]) -> str | None:
    """The text of the turn's notice, if it was taken back."""
    return next((entry.text for entry in entries if isinstance(entry, Notice) and entry.code == REWOUND), None)
