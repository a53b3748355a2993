"""tests/package installs the wheel that this command makes."""

import os

import pytest

from threadhost.cli.setup import jsonc

MINE = '{\n\t// mine\n\t"image": "debian"\n}\n'


@pytest.mark.parametrize(
    ("config", "reference"),
    [
        (".devcontainer/devcontainer.json", "./threadhost"),
        (".devcontainer.json", "./.devcontainer/threadhost"),
        (".devcontainer/gpu/devcontainer.json", "../threadhost"),
    ],
)
def test_it_installs_repeats_and_removes(user, config, reference):
    path = user.write(config, MINE)
    user.setup("devcontainer", "--install")
    assert jsonc.get(path.read_text(), ["features"]) == {reference: {}}
    assert os.access(path.parent / reference / "install.sh", os.X_OK)

    path.write_text(jsonc.put(path.read_text(), ["features", reference, "source"], "/mine.whl"))
    installed = user.files()
    user.write(".devcontainer/threadhost/threadhost-0.0.1-py3-none-any.whl", "")
    user.setup("devcontainer", "--install")
    assert user.files() == installed
    user.setup("devcontainer", "--remove")
    assert user.files() == {config: MINE.encode()}


def test_a_project_with_no_dev_container_gets_one(user):
    user.setup("devcontainer", "--install")
    assert list(jsonc.get((user.home / ".devcontainer/devcontainer.json").read_text(), [])) == ["image", "features"]
