"""Fitting text to the terminal's width, which is counted in cells: a wide character takes two."""

import io
import re

from click import unstyle
from prompt_toolkit.formatted_text import StyleAndTextTuples, fragment_list_to_text
from prompt_toolkit.layout.processors import Processor, Transformation, TransformationInput
from prompt_toolkit.layout.utils import explode_text_fragments
from prompt_toolkit.utils import get_cwidth
from rich.console import Console
from rich.text import Text

INDENT = "  "
AROUND_CURSOR = 1500  # characters of a line that are laid out, which happens again at every key


def clip(text: str, width: int) -> str:
    """Plain text, cut to fit."""
    if get_cwidth(text) <= width:
        return text
    text = text[: max(width, 0)]
    while text and get_cwidth(text) >= width:
        text = text[:-1]
    return text + "…"


def wrap(line: str, width: int) -> list[str]:
    """A styled sentence as rows that end between words. The later ones are indented."""
    if get_cwidth(unstyle(line)) < width:
        return [line]
    console = Console(file=io.StringIO(), force_terminal=True, color_system="standard")
    rows: list[str] = []
    for row in Text.from_ansi(line).wrap(console, max(width - len(INDENT), 10)):
        row.rstrip()
        with console.capture() as captured:
            console.print(row, end="", soft_wrap=True)
        rows.append(INDENT * bool(rows) + captured.get())
    return rows


class NearCursor(Processor):
    """Shows only the part of a very long line, as of pasted JSON, that is near the cursor."""

    def apply_transformation(self, transformation_input: TransformationInput) -> Transformation:
        document, fragments = transformation_input.document, transformation_input.fragments
        if len(text := fragment_list_to_text(fragments)) <= 2 * AROUND_CURSOR:
            return Transformation(fragments)
        cursor = document.cursor_position_col if transformation_input.lineno == document.cursor_position_row else 0
        start, end = max(cursor - AROUND_CURSOR, 0), cursor + AROUND_CURSOR
        before, after = "…" * (start > 0), "…" * (end < len(text))
        return Transformation([("", before + text[start:end] + after)], lambda at: max(at - start, 0) + len(before))


class WordWrap(Processor):
    """Pads the prompt's rows, so that prompt_toolkit, which breaks a line anywhere, breaks it between words."""

    def apply_transformation(self, transformation_input: TransformationInput) -> Transformation:
        fragments, width = transformation_input.fragments, transformation_input.width - len(INDENT)
        text = fragment_list_to_text(fragments)
        if width < 10:
            return Transformation(fragments)
        padding, column = {}, 0
        for word in re.finditer(r"\S+|\s", text):
            if column + (size := get_cwidth(word[0])) > width >= size:
                padding[word.start()], column = width - column, 0
            for cells in map(get_cwidth, word[0]):
                column = column + cells if column + cells <= width else cells
        padded: StyleAndTextTuples = []
        for index, fragment in enumerate(explode_text_fragments(fragments)):
            padded += [("", " " * padding.get(index, 0)), fragment]
        return Transformation(padded, lambda index: index + sum(size for at, size in padding.items() if at <= index))
