"""Taking values out of a peer's JSON, which may hold anything."""

from typing import Any

Json = dict[str, Any]


def an_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def a_string(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def objects(value: Any, *named: str) -> list[Any]:
    """The objects in a list that have a string under each of the `named` keys."""
    items = value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, dict) and all(a_string(item.get(k)) is not None for k in named)]


def a_number(value: Any) -> float | None:
    return value if type(value) in (int, float) else None
