"""The commands in a line of shell, as tree-sitter-bash finds them.

That grammar is made for highlighting, and misreads a few lines without an error: it takes `a \\ #; b` for one command
and a comment. So every word, and all the space between words, is checked against the shell's own quoting rules.
"""

import functools
import itertools
import posixpath
import re
import shlex
from typing import TYPE_CHECKING

from attrs import frozen

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_LINE = 100_000
_MAX_DEPTH = 150
_MAX_NESTED_SHELLS = 3

SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh"})
# Programs that run their arguments as a command.
WRAPPERS = frozenset(
    {"builtin", "command", "coproc", "doas", "env", "exec", "find", "ionice", "nice", "nohup", "setsid", "stdbuf"}
    | {"sudo", "time", "timeout", "watch", "xargs"}
)
_SIMPLE = {"command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments"}
_GROUPS = {"program", "list", "pipeline", "subshell", "negated_command", "redirected_statement", "compound_statement"}
_GROUPS |= {"if_statement", "elif_clause", "else_clause", "while_statement", "do_group"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_WORDS = {"word", "string", "raw_string", "ansi_c_string", "concatenation"}
_BRACKETED = {"string", "ansi_c_string", "arithmetic_expansion", "expansion"}

_SUBSTITUTED = "\0"  # stands for a substitution while its word is checked
_VARIABLE = r"\$(?:\w|\{\w+\}|[?@*#!-])"
_PIECE = re.compile(
    rf"""\\(?P<escaped>[^\n]) | '(?P<single>[^']*)'
    | "(?P<double>(?:[^"\\`$]|\\[^\n]|{_VARIABLE}|\$(?=[\s"/|)]))*+)"
    | (?P<bare>[^\s'"`$\\;&|<>()]+|{_VARIABLE})""",
    re.VERBOSE | re.ASCII,
)
_SPACE_IN_COMMAND = re.compile(rb"(?:[ \t]+(?:\\\n)*)*+")
_SPACE = re.compile(rb"(?:\n|[ \t]+(?:\\\n)*)*+")
_CONTINUATION = re.compile(rb"[ \t]\\\n")
_HARMLESS_REDIRECTION = re.compile(r"\d*[<>]& ?(\d+|-)|(\d*|&)(<|>>?) ?/dev/null")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ufeff\ud800-\udfff]")


@frozen(kw_only=True)
class Part:
    """One thing that a line does: a simple command, or a redirection such as `> out.txt`.

    `words` have no quotes, and leave out the variables that are set before a command. `plain` is false for what no
    glob could describe safely, such as a `for` loop or arithmetic.
    """

    written: str
    words: tuple[str, ...] = ()
    assignments: tuple[str, ...] = ()
    redirection: bool = False
    plain: bool = True

    @property
    def text(self) -> str:
        """With one space between words, and quotes only around words that hold a space."""
        return " ".join(map(_quoted, (*self.assignments, *self.words)))


@frozen
class Script:
    """A line's parts. Unless it is `complete`, the line may run commands that are not among them."""

    parts: tuple[Part, ...]
    complete: bool


@functools.lru_cache(maxsize=4)
def parse(line: str) -> Script:
    return _parse(line, _MAX_NESTED_SHELLS)


def line_of(argv: list[str]) -> str:
    """An argv as a line of shell. For `bash -lc LINE`, that is LINE."""
    match argv:
        case [shell, "-c" | "-lc", line] if re.sub(r"^(/usr|/usr/local|/opt/homebrew)?/bin/", "", shell) in SHELLS:
            return line
    return shlex.join(argv)


def inner_commands(part: Part) -> list[str]:
    """What else a command may amount to: `sudo /bin/rm x` is also `/bin/rm x` and `rm x`."""
    words = part.words
    starts = range(min(len(words), 32 if words and posixpath.basename(words[0]) in WRAPPERS else 1))
    names = [(name, at) for at in starts for name in {words[at], posixpath.basename(words[at])}]
    return [" ".join(map(_quoted, (name, *words[at + 1 :]))) for name, at in names]


def _quoted(word: str) -> str:
    return shlex.quote(word) if not word or re.search(r"\s", word) else word


@functools.cache
def _parser() -> "Parser":
    # Imported here, so that a host that never needs it does not pay for it.
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _parse(line: str, shells_left: int) -> Script:
    if len(line) > MAX_LINE or shells_left < 0:
        return Script((), complete=False)
    source = line.encode(errors="replace")
    root = _parser().parse(source).root_node
    reader = _TreeReader(source, shells_left)
    reader.complete = not root.has_error and not _CONTROL_CHARACTER.search(line)
    reader.check_space(0, root.start_byte)
    reader.check_space(root.end_byte, len(source))
    reader.read(root, 0)
    return Script(tuple(reader.parts), reader.complete)


class _TreeReader:
    """Collects the parts of one syntax tree."""

    def __init__(self, source: bytes, shells_left: int) -> None:
        self.parts: list[Part] = []
        self.complete = True
        self._source = source
        self._shells_left = shells_left

    def check_space(self, start: int, end: int, space: re.Pattern[bytes] = _SPACE) -> None:
        self.complete &= bool(space.fullmatch(self._source, start, max(start, end)))

    def read(self, node: "Node", depth: int) -> None:
        kind, children = node.type, node.children
        if depth > _MAX_DEPTH:
            self.complete = False
            return
        if kind == "comment":
            self.complete &= self._source[node.start_byte - 1 : node.start_byte] in b" \t\n;"
        elif kind in _SIMPLE:
            self._command(node, depth)
        elif kind == "file_redirect":
            self._redirection(node, depth)
        elif kind in _WORDS:
            self._word(node, depth)
            self.parts.append(Part(written=self._text(node), plain=False))
        elif kind == "heredoc_body":
            self._here_document(node, depth)
        elif node.is_named:
            opener = children[0].type if children else ""
            if kind in _GROUPS | _SUBSTITUTIONS and opener not in ("((", "`", "$`"):
                self._check_spaces(node)
            else:
                self.parts.append(Part(written=self._text(node), plain=False))
                self.complete &= "`" not in opener or "\\" not in self._text(node)
                self.complete &= not re.match(r"\[(?!\[?[ \t])", self._text(node))  # a program such as `[x`
                gaps = [_CONTINUATION.sub(b"", self._source[start:end]) for start, end in _gaps(node)]
                self.complete &= not children or b"\\" not in b"".join(gaps)
            for child in children:
                self.read(child, depth + 1)

    def _check_spaces(self, node: "Node") -> None:
        gaps = _gaps(node)
        self.check_space(*gaps[0])
        self.check_space(*gaps[-1])
        for before, after in itertools.pairwise(node.children):
            end, start = before.end_byte, after.start_byte
            same_command = node.type in _SIMPLE or node.type == "file_redirect" or "redirect" in after.type
            self.check_space(end, start, _SPACE_IN_COMMAND if same_command else _SPACE)
            if end == start and node.type != "file_redirect":  # only an operator ends a word with no space
                self.complete &= self._source[end - 1] in b";&|()<>\n" or self._source[end : end + 1] in b";&|)<>\n"

    def _command(self, node: "Node", depth: int) -> None:
        position, assignments, words, plain = len(self.parts), list[str](), list[str](), True
        if node.type != "variable_assignment":
            self._check_spaces(node)
        for child in [node] if node.type == "variable_assignment" else node.children:
            if "redirect" in child.type:
                self.read(child, depth + 1)
                continue
            value = self._word(child, depth + 1)
            plain &= value is not None
            if child.type == "command_name":
                self.complete &= value is not None and not re.search(r"[$`*?\[{]|[<>]\(|^[=!]", value)
            is_prefix = child.type == "variable_assignment" and not words
            (assignments if is_prefix else words).append(self._text(child) if value is None else value)
        part = Part(written=self._text(node), words=tuple(words), assignments=tuple(assignments), plain=plain)
        self.parts.insert(position, part)
        if (line := _line_inside(words)) is not None:
            inner = _parse(line, self._shells_left - 1)
            self.parts += inner.parts
            self.complete &= inner.complete

    def _redirection(self, node: "Node", depth: int) -> None:
        self._check_spaces(node)
        targets = [self._word(child, depth + 1) for child in node.children_by_field_name("destination")]
        self.complete &= bool(re.match(r"\d*[<>]|&>", self._text(node)))  # the grammar takes `-2` for a descriptor
        self.complete &= len(targets) <= 1  # the grammar takes the command's later arguments for more targets
        if _HARMLESS_REDIRECTION.fullmatch(written := self._text(node)):
            return
        target, writes = (targets or [None])[0], any(">" in child.type for child in node.children)
        words = (">" if writes else "<", posixpath.normpath(target or written))
        plain = bool(target) and not re.search(r"[$*?\[{(]", target or "")
        self.parts.append(Part(written=written, words=words, redirection=True, plain=plain))

    def _here_document(self, body: "Node", depth: int) -> None:
        start = next((it for it in body.parent.children if it.type == "heredoc_start"), body) if body.parent else body
        if not re.search(r"['\"\\]", self._text(start)):
            # The grammar misses some of the substitutions in one.
            self.complete &= not re.search(r"`|\$\(|\\\n", self._text(body.parent or body))
        for child in body.children:
            self.read(child, depth + 1)

    def _word(self, node: "Node", depth: int) -> str | None:
        """The word without its quotes, or None unless it is only text, variables and `$(...)`."""
        masked, substitutions, at = "", [], node.start_byte
        for inner in _substitutions_in(node):
            self.read(inner, depth + 1)
            masked += self._source[at : inner.start_byte].decode(errors="replace") + _SUBSTITUTED
            substitutions.append(self._text(inner))
            at = inner.end_byte
        masked += self._source[at : node.end_byte].decode(errors="replace")
        if (value := _unquoted(masked)) is None:
            # Arithmetic and the like are whole words that hide no command. Anything else is a misreading.
            self.complete &= node.type in _BRACKETED or not re.search(r"[\s\\]", masked)
            self.complete &= not re.search(r"`|\$\((?!\()", masked)
            return None
        remaining = iter(substitutions)
        return re.sub(_SUBSTITUTED, lambda _: next(remaining, ""), value)

    def _text(self, node: "Node") -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")


def _gaps(node: "Node") -> list[tuple[int, int]]:
    """What no child covers: before the first, between them, and after the last."""
    edges = [node.start_byte, *(at for child in node.children for at in child.byte_range), node.end_byte]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _substitutions_in(word: "Node") -> list["Node"]:
    found, unread = [], [word]
    while unread:
        if (node := unread.pop()).type in _SUBSTITUTIONS:
            found.append(node)
        else:
            unread += reversed(node.children)
    return found


def _unquoted(word: str) -> str | None:
    pieces, at = [], 0
    while found := _PIECE.match(word, at):
        text, at = found[found.lastgroup or 0], found.end()
        pieces.append(re.sub(r'\\([$`"\\])', r"\1", text) if found.lastgroup == "double" else text)
    return "".join(pieces) if at == len(word) and not word.startswith("#") else None


def _line_inside(words: list[str]) -> str | None:
    """The line that `eval` or `sh -c` would run, also behind a wrapper."""
    names = [posixpath.basename(word) for word in words[: 32 if words and words[0] in WRAPPERS else 1]]
    for at, name in enumerate(names):
        if name == "eval":
            return " ".join(words[at + 1 :])
        if name in SHELLS:
            flags = [n for n in range(at + 1, len(words) - 1) if re.fullmatch(r"-\w*c\w*", words[n])]
            return next((word for word in words[flags[0] + 1 :] if not word.startswith("-")), "") if flags else None
    return None
