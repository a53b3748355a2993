"""What counts as a word, the same for what is indexed and for what is typed.

FTS5 only ever sees words made here, in quotes, so nothing that a user types is query syntax.
"""

import re
import unicodedata
from collections.abc import Callable

from attrs import frozen

from threadhost.errors import HostError

MAX_QUERY = 1000
_BEFORE_HIT, _SNIPPET = 40, 160
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul put no spaces between words, or none before endings.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_ACCENTS = dict.fromkeys(range(0x300, 0x370))


class _Folding(dict[int, str]):
    """One character for each character, so that a place in the folded text is the same place in the text."""

    def __missing__(self, code: int) -> str:
        folded = character = chr(code)
        if unicodedata.category(character)[0] not in "LNM":
            folded = " "
        elif len(bare := unicodedata.normalize("NFKD", character.casefold()).translate(_ACCENTS)) == 1:
            folded = bare.lower() if bare.isalnum() else character
        elif len(character.lower()) == 1:
            folded = character.lower()
        self[code] = folded
        return folded


_FOLDING = _Folding()


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def indexed(text: str) -> str:
    """The words of a composed text, between spaces. Unspaced scripts give every pair of characters."""
    folded = text.translate(_FOLDING)
    return folded if folded.isascii() else _UNSPACED_RUN.sub(lambda run: f" {' '.join(_pairs(run[0]))} ", folded)


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run))]


@frozen
class Query:
    words: list[str]
    open_ended: bool  # the last word may be only the start of one

    @classmethod
    def parse(cls, typed: str) -> "Query":
        if len(typed) > MAX_QUERY:
            raise HostError("invalidParams", f"query is longer than {MAX_QUERY} characters")
        folded = composed(typed).translate(_FOLDING)
        words = _UNSPACED_RUN.sub(r" \g<0> ", folded).split()
        return cls(words, folded[-1:].isalpha() and len(words[-1]) > 1)

    def expression(self, completions: Callable[[str], list[str] | None]) -> str:
        """`completions` lists the indexed words that start a certain way, unless they are many."""

        def any_ending(start: str) -> str:
            # FTS5 reads all the passages of a prefix, but can skip through those of whole words.
            listed = completions(start)
            return "({})".format(" OR ".join(f'"{word}"' for word in listed)) if listed else f'"{start}"*'

        terms = []
        for place, word in enumerate(self.words, 1):
            if _UNSPACED_RUN.match(word):
                terms += [f'"{pair}"' for pair in _pairs(word)[:-1]] or [any_ending(word)]
            else:
                terms.append(any_ending(word) if self.open_ended and place == len(self.words) else f'"{word}"')
        return " AND ".join(terms)

    def snippet(self, text: str) -> str:
        """One line around the longest of the words."""
        folded = text.translate(_FOLDING)
        word = max(self.words, key=len)
        places = (f" {folded} ".find(form) for form in (f" {word} ", f" {word}", word, word[:2]))
        start = max(0, next((place for place in places if place >= 0), 0) - _BEFORE_HIT)
        if start and (gap := folded.find(" ", start - 1, start + _BEFORE_HIT // 2)) >= 0:
            start = gap + 1
        end = start + _SNIPPET
        line = "".join(character if character.isprintable() else " " for character in text[start:end])
        return "…" * (start > 0) + " ".join(line.split()) + "…" * (end < len(text))
