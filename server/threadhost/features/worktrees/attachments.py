"""Points a prompt's attachments from the user's checkout into the thread's worktree."""

import os
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote, urlsplit

from threadhost.model.content import ContentBlock
from threadhost.model.worktree import Worktree


def into_worktree(worktree: Worktree, prompt: list[ContentBlock]) -> list[ContentBlock]:
    """A link to a file that the worktree lacks stays as it is, and the agent is told to leave that file alone."""
    blocks: list[Any] = []
    for block in cast(list[dict[str, Any]], prompt):
        holder = block["resource"] if block["type"] == "resource" else block
        if not (found := _counterpart(worktree, holder.get("uri"))):
            blocks.append(block)
            continue
        original, path, uri = found
        if block["type"] == "resource_link" and os.path.lexists(original) and not os.path.lexists(path):
            note = f"({original} is not in your worktree. Read it where it is. To change it, copy it to {path}.)"
            blocks += [block, {"type": "text", "text": note}]
        elif block["type"] == "resource":
            blocks.append(block | {"resource": holder | {"uri": uri}})
        else:
            blocks.append(block | {"uri": uri} | ({"name": path} if block.get("name") == original else {}))
    return blocks


def _counterpart(worktree: Worktree, uri: object) -> tuple[str, str, str] | None:
    """For a file in the user's checkout: its path, the same file's in the worktree, and the URI of that."""
    try:
        parts = urlsplit(uri if isinstance(uri, str) else "")
        original = unquote(parts.path, errors="surrogateescape")
        if parts.scheme != "file" or parts.netloc not in ("", "localhost") or not os.path.isabs(original):
            return None
        # The editor may have the folder open through a link. The file itself may be a link that is tracked.
        folder, name = os.path.split(os.path.normpath(original))
        real = Path(os.path.realpath(folder), name)
    except ValueError:
        return None
    if real.is_relative_to(os.path.dirname(worktree.path)) or not real.is_relative_to(worktree.repository):
        return None
    path = Path(worktree.path, real.relative_to(worktree.repository))
    return original, str(path), urlsplit(path.as_uri())._replace(query=parts.query, fragment=parts.fragment).geturl()
