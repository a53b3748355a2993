import contextlib

import pytest

from support.orchestrator import Orchestrator
from support.proxy import Proxy


@pytest.fixture
def orchestrator():
    """Helix, with nothing connected yet."""
    with contextlib.closing(Orchestrator()) as orchestrator:
        yield orchestrator


@pytest.fixture
def network(orchestrator):
    with contextlib.closing(Proxy(orchestrator.port)) as proxy:
        yield proxy


@pytest.fixture
def helix(host, orchestrator, network):
    """Helix, connected through ``network``."""
    host.serve(orchestrator, network.port)
    return orchestrator


@pytest.fixture
def sandboxed(host, orchestrator):
    """Helix, connected to `serve --helix`."""
    host.serve(orchestrator, helix=True)
    return orchestrator
