"""Markdown that arrives in pieces: finished blocks are rendered once, and only the last is rendered again."""

from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.segment import Segment, Segments
from rich.syntax import Syntax
from rich.table import Table
from rich.theme import Theme

from threadhost.cli.output import inert

# With HTML on, rich would drop `List<T>`. A link's definition may come long after its use, so it stays text.
PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"]).disable("reference")
# Finding where blocks end needs none of the slow work on what is inside them.
BLOCK_PARSER = MarkdownIt(options_update={"html": False}).enable("table").disable(["reference", "inline"])
LARGEST_RENDERED = 200_000  # characters at once; rich would take many seconds over more
DEEPEST = 16  # a little further in, the parser drops text
# Only the terminal's own colours, and no backgrounds: readable on light and dark alike.
THEME = Theme({"markdown.code": "cyan", "markdown.h1": "bold underline", "markdown.h2": "bold", "markdown.h3": "bold"})


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        yield Syntax(code, self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2))


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for part in super().__rich_console__(console, options):
            for column in part.columns if isinstance(part, Table) else ():
                column.overflow = "fold"  # rich would cut a long path short
            yield part


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "fence": _Code,
        "code_block": _Code,
        "heading_open": _Heading,
        "table_open": _Table,
    }

    def __init__(self, source: str, style: str) -> None:
        # A hyperlink would hide where it leads.
        super().__init__("", style=style, hyperlinks=False)
        self.parsed = PARSER.parse(source)
        for token in self.parsed:
            for child in token.children or ():
                if child.type == "softbreak":
                    child.type = "hardbreak"  # as in every chat: an agent's line break is meant


def render(console: Console, source: str, style: str) -> list[str]:
    """Lines with escape codes for their styles, and no padding that would end up in a copy."""
    if len(source) > LARGEST_RENDERED or any(token.level > DEEPEST for token in BLOCK_PARSER.parse(source)):
        return source.strip("\n").split("\n")
    lines = []
    for segments in console.render_lines(_Markdown(source, style), pad=False):
        # Parsing can bring a control character back, as from the %1b in a link.
        segments = [Segment(inert(segment.text), segment.style) for segment in segments]
        while segments and not segments[-1].text.strip(" "):
            segments.pop()
        if segments:
            segments[-1] = Segment(segments[-1].text.rstrip(" "), segments[-1].style)
        with console.capture() as captured:
            console.print(Segments(segments), end="")
        lines.append(captured.get())
    while lines and not lines[-1]:
        lines.pop()
    return lines[next((number for number, line in enumerate(lines) if line), 0) :]


def split_finished(source: str) -> tuple[str, str]:
    """The blocks that no further text can change, and the rest."""
    if len(source) > LARGEST_RENDERED:
        return "", source
    *whole_lines, partial = source.split("\n")
    tokens = BLOCK_PARSER.parse("".join(line + "\n" for line in whole_lines))
    last = max((token.map[0] for token in tokens if token.level == 0 and token.map), default=0)
    return "\n".join(whole_lines[:last]), "\n".join([*whole_lines[last:], partial])


def preview(source: str, rows: int, columns: int) -> str:
    """Enough of an unfinished block's end to fill the screen, so that a frame's cost has a limit."""
    first, _, rest = source.partition("\n")
    lines = rest.split("\n")
    if len(lines) > rows and first.lstrip().startswith(("```", "~~~")):
        return "\n".join([first, *(line[: rows * columns] for line in lines[-rows:])])
    return source[-rows * columns :]
