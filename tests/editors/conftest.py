import pytest


@pytest.fixture
def host(process_host):
    """An editor starts the host as it would for a user."""
    return process_host
