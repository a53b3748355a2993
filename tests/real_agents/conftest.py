import contextlib

import pytest

from support.real_agents import RealHost


@pytest.fixture
def host(scratch):
    with contextlib.closing(RealHost(scratch)) as host:
        yield host
