"""The parser of Helix's frames."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadhost.frontends.helix import commands
from threadhost.frontends.helix.commands import BadFrame, Cancel, Chat, OpenThread, QueryUi, parse


def frame(kind, **data):
    return json.dumps({"type": kind, "data": data}).encode()


GOOD = [
    (frame("chat_message", request_id="r", message="hi"), Chat(request_id="r", message="hi")),
    (frame("chat_message", request_id="r", message="hi", acp_thread_id=""), Chat(request_id="r", message="hi")),
    (
        frame("chat_message", request_id="r", message="hi", acp_thread_id=None, interrupt=None, novel=[1]),
        Chat(request_id="r", message="hi"),
    ),
    (
        frame("chat_message", request_id="r", message="é", acp_thread_id="t", agent_name="codex", interrupt=True),
        Chat(request_id="r", message="é", thread_id="t", agent="codex", interrupt=True),
    ),
    (frame("simulate_user_input", request_id="r", message="hi"), Chat(request_id="r", message="hi", typed=True)),
    (frame("cancel_current_turn", request_id="r"), Cancel(request_id="r")),
    (frame("open_thread", acp_thread_id="t"), OpenThread(thread_id="t")),
    (frame("open_thread", acp_thread_id="t", request_id="r"), OpenThread(thread_id="t", request_id="r")),
    (frame("query_ui_state", query_id="q"), QueryUi(query_id="q")),
    (frame("chat_message", request_id="r", message="hi", role="user"), None),
    (frame("from_the_future", request_id="r"), None),
]


@pytest.mark.parametrize(("raw", "command"), GOOD)
def test_good_frames(raw, command):
    assert parse(raw) == command


@pytest.mark.parametrize(
    ("raw", "reason", "request_id"),
    [
        (b"", "not JSON", None),
        (b"\xff\xfe", "not JSON", None),
        (b"[" * 100_000, "not JSON", None),
        (b"[]", "no type", None),
        (b'{"type": "chat_message", "data": {"request_id": "r", "mess', "not JSON", "r"),
        (b'{"type": "chat_message", "data": 7}', "request_id", None),
        (frame("chat_message", request_id="r"), "message", "r"),
        (frame("chat_message", request_id="r", message=""), "message", "r"),
        (frame("chat_message", request_id="r", message="hi", acp_thread_id=7), "acp_thread_id", "r"),
        (frame("chat_message", request_id="r", message="hi", interrupt="yes"), "interrupt", "r"),
        (frame("chat_message", request_id="r\n", message="hi"), "request_id", None),
        (frame("chat_message", request_id="r" * 257, message="hi"), "request_id", None),
        (frame("open_thread", request_id="r"), "acp_thread_id", "r"),
    ],
    ids=lambda value: repr(value)[:60],
)
def test_bad_frames_name_the_cause(raw, reason, request_id):
    with pytest.raises(BadFrame, match=reason) as raised:
        parse(raw)
    assert raised.value.request_id == request_id


def test_an_oversized_frame_gives_its_own_request_id_and_not_one_quoted_in_it(monkeypatch):
    monkeypatch.setattr(commands, "MAX_FRAME", 50)
    with pytest.raises(BadFrame, match="over the limit") as raised:
        parse(frame("chat_message", message='{"request_id": "quoted"}', request_id="real"))
    assert raised.value.request_id == "real"


def check(raw):
    """Any bytes give a command whose ids can be stored and logged, nothing, or BadFrame."""
    try:
        result = parse(raw)
    except BadFrame as bad:
        result = bad
    for name in ("request_id", "thread_id", "query_id", "agent"):
        if (value := getattr(result, name, None)) is not None:
            assert value.isprintable()
            assert 0 < len(value.encode()) <= 1024
    return type(result)


def test_fuzz_with_damaged_frames():
    rng = random.Random(1)
    splices = [b'"', b"\\", b"\\ud800", b"\\u0000", b"{", b"]", b"null", b"9" * 5000, b"NaN", b"\xff", b",", b""]
    outcomes = set()
    for _ in range(20_000):
        raw = bytearray(rng.choice(GOOD)[0])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(raw) + 1)
            raw[at : at + rng.randint(0, 4)] = rng.choice([*splices, rng.randbytes(1)])
        outcomes.add(check(bytes(raw)))
    assert outcomes == {Chat, Cancel, OpenThread, QueryUi, BadFrame, type(None)}


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)
FIELDS = ["request_id", "message", "acp_thread_id", "agent_name", "interrupt", "role", "query_id"]


@given(st.sampled_from(GOOD), st.dictionaries(st.sampled_from(FIELDS), VALUES))
def test_fuzz_with_fields_of_any_type(good, changes):
    envelope = json.loads(good[0])
    check(frame(envelope["type"], **envelope["data"] | changes))
