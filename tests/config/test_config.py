import pytest

from threadhost.config import Config, load_config
from threadhost.errors import HostError

SAMPLE = 'default_agent = "mine"\n[agents.mine]\ncommand = ["é"]\n[timeouts]\nstart = 5\ncancel = 0.5\n'


def load(tmp_path, data):
    (tmp_path / "config.toml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_config(str(tmp_path / "config.toml"))


@pytest.mark.parametrize(
    "saved", [SAMPLE, "\ufeff" + SAMPLE, SAMPLE.replace("\n", "\r\n"), SAMPLE.replace("\n", "\r"), SAMPLE.strip()]
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    config = load(tmp_path, saved)
    assert (config.agents["mine"].command, config.timeouts.start, config.timeouts.cancel) == (["é"], 5, 0.5)


def test_no_file_and_an_empty_one_mean_the_defaults(tmp_path):
    assert load_config(str(tmp_path / "none.toml")) == load(tmp_path, "") == Config()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("default_agent = ", "line 1|end of document"),
        ("defualt_agent = 'a'", "defualt_agent"),
        ("[timeouts]\nstart = '60'", "timeouts.start: expected a number"),
        ("[timeouts]\nstart = -1", "timeouts: start must be"),
        ("[timeouts]\nidle = nan", "idle must be"),
        ("[agents.a]\ncommand = 'a --acp'", r"agents\.a\.command: expected a list"),
        ("[agents.a]\ncommand = []", "command must name a program"),
        ("[agents.a]\nenv = {PORT = 1}", r"agents\.a\.env\.PORT: expected a string"),
        ("[agents.a]\nenv = 'A=1'", r"agents\.a\.env"),
        ("agents = 3", "agents"),
        ("[[permissions.rules]]\nkind = 'edit'", r"permissions.rules\[0\].action"),
        ("[[permissions.rules]]\naction = 'allow'\npaht = 'a'", "paht"),
        ("[permissions]\ndefault = 'yes'", "permissions.default: expected one of ask, allow, deny"),
        ("[mcp_servers.a]", "either command or url"),
        ("[mcp_servers.editor]\ncommand = ['a']", "mcp_servers.editor"),
        (SAMPLE.encode("utf-16"), "not UTF-8"),
        ("#" * 2**21, "1 MiB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_file_and_key(tmp_path, text, cause):
    with pytest.raises(HostError, match=cause) as raised:
        load(tmp_path, text)
    assert raised.value.message.startswith(str(tmp_path / "config.toml"))
