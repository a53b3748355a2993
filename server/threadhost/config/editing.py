"""Adding rules to config.toml, and leaving the rest of the file as its owner wrote it."""

import contextlib
import os
import re
import shutil
import tempfile
import tomllib
from pathlib import Path

from threadhost.config.file import MAX_BYTES, load_config
from threadhost.errors import HostError
from threadhost.model.approvals import Rule

_BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n?|\n")


def allow_commands(path: str, globs: list[str]) -> None:
    """Add an allowing `command` rule for each glob, after the other rules. Raises a HostError and changes nothing."""
    known = load_config(path).permissions.rules
    rules = [{"command": it, "action": "allow"} for it in globs if Rule(action="allow", command=it) not in known]
    if not rules:
        return
    file = Path(os.path.realpath(path))  # often a link into a repository of dotfiles
    try:
        old = file.read_bytes().decode() if file.exists() else ""
        new = (_BOM * old.startswith(_BOM) + _with_rules(old.removeprefix(_BOM), rules)).encode()
        if len(new) > MAX_BYTES:
            raise ValueError("the file would be larger than the limit of 1 MiB")
        replace_file(file, new)
    except (OSError, ValueError) as error:
        raise HostError("badConfig", f"{path}: the rule was not saved: {error}") from None


def _with_rules(text: str, rules: list[dict[str, str]]) -> str:
    import tomlkit  # only here, to spare every host that saves no rule

    newline = found[0] if (found := _LINE_END.search(text)) else "\n"
    tables = "".join(f"\n[[permissions.rules]]\n{tomlkit.dumps(rule)}" for rule in rules).replace("\n", newline)
    appended = text + newline * (not text.endswith(newline)) + tables if text else tables.lstrip()
    with contextlib.suppress(tomllib.TOMLDecodeError):
        tomllib.loads(_LINE_END.sub("\n", appended))
        return appended
    # The file has `rules = [...]` or `permissions = {...}`, which no later table can extend.
    document = tomlkit.parse(_LINE_END.sub("\n", text))
    inline = document["permissions"].setdefault("rules", [])
    for rule in rules:
        inline.append(table := tomlkit.inline_table())
        table.update(rule)
    tomllib.loads(edited := tomlkit.dumps(document))
    return edited.replace("\n", newline)


def replace_file(file: Path, content: bytes) -> None:
    """Write the whole file or none of it, and keep its mode. A new one is private."""
    if file.exists() and not os.access(file, os.W_OK):
        raise PermissionError("the file is read-only")
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        new = Path(folder, file.name)
        new.touch(0o600)
        if file.exists():
            shutil.copymode(file, new)
        with new.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        new.replace(file)
