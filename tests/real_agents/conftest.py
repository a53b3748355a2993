import tempfile
from pathlib import Path

import pytest

from support.real_agents import RealHost


@pytest.fixture
def host():
    with tempfile.TemporaryDirectory(prefix="th-", ignore_cleanup_errors=True) as root:
        host = RealHost(Path(root).resolve())
        yield host
        host.close()
