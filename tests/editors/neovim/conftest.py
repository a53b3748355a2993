import pytest

from editors.neovim.driver import Neovim
from editors.neovim.tool_agent import LIBRARY, MAIN, SERVER, Agent
from support.waiting import until


@pytest.fixture
def host(request):
    """In this process, unless the test is marked ``processes``. Neovim runs the real relay either way."""
    marked = request.node.get_closest_marker("processes")
    return request.getfixturevalue("process_host" if marked else "in_process_host")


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


@pytest.fixture
def agent(host, nvim):
    host.configure('[permissions]\ndefault = "allow"', cancel=1)
    (host.workspace / "library.lua").write_text(LIBRARY)
    (host.workspace / "main.lua").write_text(MAIN)
    return Agent(host, nvim)


@pytest.fixture
def server(host, nvim, agent):
    nvim.lua(SERVER, str(host.root / "server-log"))
    until(lambda: "Says hello." in agent.call("hover", path="main.lua", line=2, symbol="greet"), "the server's index")
    yield
    nvim.quit()
