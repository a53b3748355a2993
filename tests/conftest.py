import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from support.host import Host

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture
def host():
    with tempfile.TemporaryDirectory(prefix="th-", ignore_cleanup_errors=True) as root:
        host = Host(Path(root).resolve())
        yield host
        host.close()


@pytest.fixture
def editor(host):
    return host.editor()
