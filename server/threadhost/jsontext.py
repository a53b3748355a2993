"""JSON to and from bytes. Integers beyond 64 bits stay exact."""

import json
import math
import re
from typing import Any

import msgspec

MAX_DEPTH_MESSAGE = "The JSON is nested too deeply"
MAX_DEPTH = 100  # with a message around it, still below the 128 levels that some clients' parsers take
TOO_DEEP = f"[left out: nested over {MAX_DEPTH} levels deep]"
_CONTAINERS = (dict, list)


def _finite(text: str) -> float | None:
    """JSON has no way to write the others back."""
    return number if math.isfinite(number := float(text)) else None


# An escaped backslash and a whole pair are matched only to be stepped over.
_SURROGATE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_decode = msgspec.json.Decoder(float_hook=_finite).decode
_encode = msgspec.json.Encoder().encode


def loads(data: bytes | str) -> Any:
    """Raises ValueError. A lone surrogate becomes U+FFFD, so that every string can be stored and sent.

    What is nested deeper than MAX_DEPTH becomes TOO_DEEP, so that the rest can still be wrapped, sent and printed.
    """
    text = data if isinstance(data, str) else data.decode("utf-8", "replace")
    if "\\ud" in text or "\\uD" in text:
        text = _SURROGATE.sub(lambda found: "\ufffd" if found[1] else found[0], text)
    try:
        value = _decode(text)
    except RecursionError:
        raise ValueError(MAX_DEPTH_MESSAGE) from None
    if len(text) > 2 * MAX_DEPTH and text.count("[") + text.count("{") > MAX_DEPTH:
        _cut_deep_values(value)
    return value


def _cut_deep_values(value: Any) -> None:
    level = [value] if isinstance(value, _CONTAINERS) else []
    for _ in range(MAX_DEPTH - 1):
        children = (child for it in level for child in (it.values() if isinstance(it, dict) else it))
        if not (level := [child for child in children if isinstance(child, _CONTAINERS)]):
            return
    for container in level:
        for key in container if isinstance(container, dict) else range(len(container)):
            if isinstance(container[key], _CONTAINERS):
                container[key] = TOO_DEEP


def dumps(value: Any) -> bytes:
    """Raises ValueError."""
    try:
        return _encode(value)
    except UnicodeEncodeError:  # the stray bytes that a file's name may hold
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    except RecursionError:
        raise ValueError(MAX_DEPTH_MESSAGE) from None
