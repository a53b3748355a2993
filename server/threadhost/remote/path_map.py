"""Translates paths in messages, for an editor that sees the host's folders under other names.

Only fields that name a file change. The text of documents, edits, prompts and answers never does.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from typing import Any, Self
from urllib.parse import unquote

# Fields of LSP, ACP and our own protocol that hold a path or a file URI, or a list of them.
_PATH_FIELDS = {
    *("uri", "rootUri", "baseUri", "scopeUri", "targetUri", "oldUri", "newUri"),
    *("path", "paths", "file", "cwd", "root", "rootPath", "repository", "keptWorktree", "additionalDirectories"),
}
# A tool or a command names its own arguments, so there a path is known by its value.
_ARGUMENT_FIELDS = {"arguments", "input", "rawInput", "structuredContent"}
_VERBATIM_FIELDS = {
    *("text", "newText", "oldText", "content", "new_string", "old_string"),
    *("inputSchema", "requestedSchema", "pathMap"),
}
_WINDOWS = re.compile(r"[A-Za-z]:|\\\\")


class _Folder:
    """One side of a pair, spelled as a path and as a URI."""

    def __init__(self, name: str) -> None:
        self.windows = bool(_WINDOWS.match(name))
        self.path: PurePath = PureWindowsPath(name) if self.windows else PurePosixPath(name)
        if not self.path.is_absolute():
            raise ValueError(f"a path map needs absolute folders, and {name!r} is not one")
        self.separator = "\\" if self.windows else "/"
        self.name = str(self.path).rstrip(self.separator)
        self.uri = self.path.as_uri().removesuffix("/")

    def below(self, value: str) -> list[str] | None:
        """The rest of a path or URI that lies in this folder, as it was spelled."""
        if value.startswith("file:"):
            # Editors differ in which characters they escape.
            parts, own = value.split("/"), [unquote(part) for part in self.uri.split("/")]
            start = [unquote(part) for part in parts[: len(own)]]
        else:
            parts = (value.replace("/", "\\") if self.windows else value).split(self.separator)
            own = self.name.split(self.separator)
            start = parts[: len(own)]
        if self.windows:
            start, own = [part.lower() for part in start], [part.lower() for part in own]
        return parts[len(own) :] if start == own else None


class _Direction:
    def __init__(self, pairs: Iterable[tuple[_Folder, _Folder]]) -> None:
        self._pairs = sorted(pairs, key=lambda pair: -len(pair[0].path.parts))

    def path(self, value: str) -> str:
        if not value or "\n" in value:
            return value
        for source, target in self._pairs:
            if (rest := source.below(value)) is not None:
                if value.startswith("file:"):
                    return "/".join([target.uri, *rest]) if rest else target.path.as_uri()
                return target.separator.join([target.name, *rest]) if rest else str(target.path)
        return value

    def prose(self, text: str) -> str:
        """Translate the paths that a sentence mentions."""
        names = [re.escape(name) for source, _ in self._pairs for name in (source.uri, source.name) if source.name]
        if not names:
            return text
        mention = rf"(?<![\w./\\-])(?:{'|'.join(names)})(?![\w-]|\.\w)(?:[/\\][^\s\"'`]*)?"
        return re.sub(mention, lambda found: self.path(found[0]), text)

    def json(self, value: Any, is_path: bool = False, in_arguments: bool = False) -> Any:
        if isinstance(value, str):
            return self.path(value) if is_path or in_arguments else value
        if isinstance(value, list):
            return [self.json(item, is_path, in_arguments) for item in value]
        if isinstance(value, dict):
            return {key: self._field(key, item, in_arguments) for key, item in value.items()}
        return value

    def _field(self, key: str, value: Any, in_arguments: bool) -> Any:
        if key in _VERBATIM_FIELDS and (in_arguments or key != "content"):
            return value
        if key == "changes" and isinstance(value, dict):  # a WorkspaceEdit's, by URI
            return {self.path(uri): edits for uri, edits in value.items()}
        return self.json(value, key in _PATH_FIELDS, in_arguments or key in _ARGUMENT_FIELDS)


class PathMap:
    """Pairs of folders, the editor's name first. The deepest folder that holds a path decides."""

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        folders = [(_Folder(editor), _Folder(host)) for editor, host in pairs]
        self._host_folders = [host for _, host in folders]
        self._inward = _Direction(folders)
        self._outward = _Direction((host, editor) for editor, host in folders)

    def __bool__(self) -> bool:
        return bool(self._host_folders)

    @classmethod
    def from_json(cls, pairs: object) -> Self:
        """From ``[{editor, host}]``. Raises ValueError for anything else."""
        if not isinstance(pairs, list) or not all(
            isinstance(pair, Mapping) and isinstance(pair.get("editor"), str) and isinstance(pair.get("host"), str)
            for pair in pairs
        ):
            raise ValueError("pathMap must be a list of {editor, host}, each a folder")
        return cls((pair["editor"], pair["host"]) for pair in pairs)

    def host_path(self, path: str) -> str:
        return self._inward.path(path)

    def covers(self, host_path: str) -> bool:
        """Whether the editor may have a copy of its own of this file, and not the host's."""
        return any(folder.below(host_path) is not None for folder in self._host_folders)

    def to_editor(self, message: Any) -> Any:
        """A JSON-RPC message from the host, as the editor must see it. The original is left as it was."""
        return self._outward.json(message) if self else message

    def to_host(self, message: Any) -> Any:
        """A JSON-RPC message from the editor, as the host must see it."""
        if not self:
            return message
        message = self._inward.json(message)
        for block in _tool_result_blocks(message):
            block["text"] = self._inward.prose(block["text"])
        return message


def _tool_result_blocks(message: Any) -> list[dict[str, Any]]:
    """A client tool answers in prose, and the agent will go on to open the paths in it."""
    match message:
        case {"result": {"content": list(blocks)}} | {
            "method": "threadhost/tool/result",
            "params": {"content": list(blocks)},
        }:
            return [block for block in blocks if isinstance(block, dict) and isinstance(block.get("text"), str)]
    return []
