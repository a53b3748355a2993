"""Typed values that are stored with a thread and never published."""

from typing import Any, Generic, TypeVar

from threadhost.codec import WIRE

T = TypeVar("T")


class PrivateKey(Generic[T]):
    """The name and type of one private value. Only the module that declares a key writes it."""

    def __init__(self, name: str, kind: type[T]) -> None:
        self.name = name
        self._kind = kind

    def at(self, index: int) -> "PrivateKey[T]":
        """The key of one turn's value, for a value that each turn has."""
        return PrivateKey(f"{self.name}:{index}", self._kind)

    def load(self, stored: Any) -> T | None:
        return None if stored is None else WIRE.load(stored, self._kind, "storeFailed", f"Cannot read {self.name}")


# How many turns the thread had when it was made as a draft. `api/drafts.py` writes it, and lists leave drafts out.
DRAFT = PrivateKey("draft", int)
