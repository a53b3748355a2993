import pytest

from support.acp_editor import AcpEditor
from support.acp_schema import check_conversation


@pytest.fixture
def connect(host):
    """Starts ACP clients. Whatever the host sent them is checked against the schema when the test ends."""
    editors = []

    def connect(*arguments, **capabilities):
        editor = AcpEditor([host.program, "acp", *arguments], host.env, host.workspace, capabilities)
        editors.append(editor)
        host.peers.append(editor)
        return editor

    yield connect
    for editor in editors:
        check_conversation(editor)


@pytest.fixture
def zed(connect):
    return connect()
