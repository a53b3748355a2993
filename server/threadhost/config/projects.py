"""The `[projects."/path"]` tables: the commands that run in a repository's worktrees."""

import os.path
from collections.abc import Mapping

from attrs import Attribute, field, frozen


def names_a_program(_: object, key: "Attribute[list[str] | None]", value: list[str] | None) -> None:
    if value is not None and not (value and value[0]):
        raise ValueError(f"{key.name} must name a program")


@frozen(kw_only=True)
class Project:
    setup: list[str] | None = field(default=None, validator=names_a_program)
    check: list[str] | None = field(default=None, validator=names_a_program)
    teardown: list[str] | None = field(default=None, validator=names_a_program)


def absolute_paths(_: object, __: object, projects: Mapping[str, Project]) -> None:
    for path in projects:
        if not os.path.isabs(os.path.expanduser(path)):
            raise ValueError(f'projects."{path}": name a project by its absolute path, or one that starts with ~')


def project_at(projects: Mapping[str, Project], *folders: str) -> Project:
    """The table of the first of these real paths that has one."""
    by_folder = {os.path.realpath(os.path.expanduser(path)): project for path, project in projects.items()}
    return next((by_folder[folder] for folder in folders if folder in by_folder), Project())
