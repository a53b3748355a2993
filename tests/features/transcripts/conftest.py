import pytest

from support.transcripts import ClaudeFile, CodexFile


@pytest.fixture(params=[ClaudeFile, CodexFile], ids=["claude", "codex"])
def kind(request):
    return request.param


@pytest.fixture
def session(host, kind):
    """A finished session of one turn, which the scripted agent of the same name can load."""
    file = kind(host.root, host.workspace).turn("one", "1")
    (host.state / f"session-{file.id}").touch()
    return file
