import pytest

from editors.neovim.driver import Neovim


@pytest.fixture
def launch(host):
    """Starts Neovims. A Lua error in any of them fails the test."""
    started = []

    def launch(**options):
        started.append(Neovim(host, **options))
        return started[-1]

    yield launch
    try:
        assert [error for nvim in started if nvim.process.poll() is None for error in nvim.errors()] == []
    finally:
        for nvim in started:
            nvim.kill()


@pytest.fixture
def nvim(launch):
    return launch()
