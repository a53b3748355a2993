"""Flags, Helix's variables and the [sync] table."""

import os

import pytest

from support.orchestrator import sandbox
from threadhost.config.sync import SyncConfig
from threadhost.errors import HostError
from threadhost.frontends.helix.bridge import pause_after
from threadhost.frontends.helix.settings import resolve

NOTHING = SyncConfig()
PATH = "/api/v1/external-agents/sync"


@pytest.mark.parametrize(
    "env", [{}, sandbox(1, ZED_EXTERNAL_SYNC_ENABLED="false"), sandbox(1, ZED_WEBSOCKET_SYNC_ENABLED="false")]
)
def test_there_is_no_bridge_unless_one_is_asked_for(env):
    assert resolve(NOTHING, env, NOTHING) is None


def test_flags_beat_variables_which_beat_the_table(tmp_path):
    table = SyncConfig(url="ws://table", session_id="table", folder="/")
    env = sandbox(1, ZED_HELIX_TLS="true", ZED_WORK_DIR=str(tmp_path))
    chosen = [resolve(*layers, table) for layers in ((NOTHING, {}), (NOTHING, env), (SyncConfig(url="ws://f"), env))]
    assert [(settings.url, settings.folder, settings.verify) for settings in chosen] == [
        (f"ws://table{PATH}?session_id=table", "/", True),
        (f"wss://127.0.0.1:1{PATH}?session_id=ses_1", os.path.realpath(tmp_path), True),
        (f"ws://f{PATH}?session_id=ses_1", os.path.realpath(tmp_path), True),
    ]


@pytest.mark.parametrize(
    ("flags", "env", "complaint"),
    [
        (NOTHING, sandbox(1, ZED_HELIX_URL=""), "ZED_HELIX_URL is not set"),
        (NOTHING, sandbox(1, ZED_HELIX_URL="https://h"), "no scheme"),
        (NOTHING, sandbox(1, ZED_HELIX_URL="h:port"), "must be an address"),
        (NOTHING, sandbox(1, ZED_HELIX_TLS="ture"), "ZED_HELIX_TLS must be true or false"),
        (NOTHING, sandbox(1, ZED_HELIX_TOKEN="secret\r\nX: y"), "ZED_HELIX_TOKEN must hold one token"),
        (NOTHING, sandbox(1, ZED_WORK_DIR="/no/such"), "/no/such does not exist"),
        (SyncConfig(url="http://h"), {}, "must be an address"),
        (SyncConfig(url="ws://me:secret@h"), {}, "password"),
        (SyncConfig(url="ws://h", token_file="/no/such"), {}, "Cannot read the token in /no/such"),
        (SyncConfig(session_id="s"), {}, "give --sync-url"),
    ],
)
def test_bad_settings_name_the_cause_and_quote_no_secret(flags, env, complaint):
    with pytest.raises(HostError, match=complaint) as raised:
        resolve(flags, env, NOTHING)
    assert "secret" not in raised.value.message


def test_reconnecting_backs_off_from_one_second_to_thirty_with_jitter():
    pauses = [pause_after(failures) for failures in (0, 1, 2, 3, 4, 5, 5, 10**6)]
    assert 1 <= pauses[0] <= 1.25
    assert pauses[:6] == sorted(pauses[:6])
    assert all(24 <= pause <= 30 for pause in pauses[5:])
    assert len(set(pauses)) == len(pauses)
