import pytest

from support.acp_schema import check_conversation


@pytest.fixture
def connect(host):
    """Starts ACP clients. Whatever the host sent them is checked against the schema when the test ends."""
    editors = []

    def connect(*arguments, **capabilities):
        editors.append(host.acp_editor(*arguments, **capabilities))
        return editors[-1]

    yield connect
    for editor in editors:
        check_conversation(editor)


@pytest.fixture
def zed(connect):
    return connect()
