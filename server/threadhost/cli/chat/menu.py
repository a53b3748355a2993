"""Something to choose or to type, shown in place of the prompt: an approval, a form's field, a list of threads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import anyio
from click import style, unstyle

from threadhost.cli.output import dim


class Choice(NamedTuple):
    value: Any
    label: str  # inert, and perhaps styled
    words: tuple[str, ...] = ()  # what can be typed for it, beside its number


class Answer(NamedTuple):
    """The value of a choice, or else what was typed."""

    value: Any = None
    text: str = ""


@dataclass(eq=False)
class Menu:
    """Only Enter answers, so that a stray key decides nothing."""

    title: list[str]
    choices: Callable[[], Sequence[Choice]]
    hint: str
    text_hint: str | None = None  # what Enter does with other text; None if that is no answer
    searches: bool = False  # typing narrows the choices, which then have no numbers
    may_be_empty: bool = False
    secret: bool = False
    from_agent: bool = False  # the person did not open it, and may be busy typing
    selected: Any = None
    typed: str = ""  # kept here while another menu is on top
    answer: Answer | None = None
    closed: anyio.Event = field(default_factory=anyio.Event)

    def shown(self, typed: str) -> Sequence[Choice]:
        words = typed.lower().split() if self.searches else []
        return [it for it in self.choices() if all(word in unstyle(it.label).lower() for word in words)]

    def current(self, typed: str) -> Choice | None:
        """The choice that Enter would take."""
        choices, word = self.shown(typed), typed.strip().lower()
        if word and not self.searches:
            return next((it for number, it in enumerate(choices, 1) if word in (str(number), *it.words)), None)
        first = choices[0] if self.searches and choices else None
        return next((it for it in choices if it.value == self.selected), first)

    def move(self, typed: str, step: int) -> None:
        if choices := self.shown(typed):
            current = self.current(typed)
            index = choices.index(current) + step if current else min(step, 0)
            self.selected = choices[index % len(choices)].value

    def answer_for(self, typed: str) -> Answer | None:
        if choice := self.current(typed):
            return Answer(choice.value)
        text = typed.strip()
        is_answer = self.text_hint is not None if text else self.may_be_empty
        return Answer(text=text) if is_answer else None

    def close(self, answer: Answer | None) -> None:
        self.answer = answer
        self.closed.set()

    def lines(self, typed: str, rows: int) -> list[str]:
        choices, current = self.shown(typed), self.current(typed)
        lines = []
        for number, choice in enumerate(choices, 1):
            mark = style("▸", fg="cyan", bold=True) if choice == current else " "
            label = style(unstyle(choice.label), fg="cyan", bold=True) if choice == current else choice.label
            lines.append(f"{mark} {label}" if self.searches else f"{mark} {dim(str(number))} {label}")
        if len(lines) > rows:
            start = min(max((choices.index(current) if current else 0) - rows // 2, 0), len(lines) - rows)
            lines = [*lines[start : start + rows], dim(f"  … {len(lines) - rows} more")]
        return [*self.title, *(lines or [dim("  Nothing to choose")] * self.searches)]
