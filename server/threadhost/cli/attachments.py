"""Files that go along with a prompt."""

import base64
import contextlib
import os

from threadhost.cli.output import Failure, Json

LARGEST_IMAGE, LARGEST_TEXT = 20 << 20, 1 << 20
_IMAGE_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}


def attachment(path: str) -> Json:
    """An image or a text is sent whole, so the agent needs no permission to read it. Any other file is a link."""
    from pathlib import Path  # not at the top, since every `run` imports this module

    file = Path(os.path.abspath(path))
    try:
        with file.open("rb") as stream:
            data = stream.read(LARGEST_IMAGE + 1)
    except OSError as error:
        raise Failure(f"Cannot attach {path}: {error.strerror}.") from None
    if kind := _image_type(data):
        if len(data) > LARGEST_IMAGE:
            raise Failure(f"Cannot attach {path}: an image may have at most {LARGEST_IMAGE >> 20} MiB.")
        return {"type": "image", "mimeType": kind, "data": base64.b64encode(data).decode()}
    if len(data) <= LARGEST_TEXT and b"\0" not in data:
        with contextlib.suppress(UnicodeDecodeError):
            return {"type": "resource", "resource": {"uri": file.as_uri(), "text": data.decode("utf-8-sig")}}
    if not file.is_file():
        raise Failure(f"Cannot attach {path}: a pipe must hold an image, or at most {LARGEST_TEXT >> 20} MiB of text.")
    return {"type": "resource_link", "uri": file.as_uri(), "name": file.name}


def _image_type(data: bytes) -> str | None:
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "image/webp"
    return next((kind for start, kind in _IMAGE_TYPES.items() if data.startswith(start)), None)
