"""Seeded fuzzing of the parsers that read other programs' bytes."""

import asyncio
import contextlib
import json
import socket
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadhost import jsontext
from threadhost.rpc.framing import MAX_MESSAGE, FramingError, HeaderFramer, LineFramer, Oversized
from threadhost.rpc.peer import Peer
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import open_tasks

LIMIT = 40
FRAMERS = pytest.mark.parametrize(
    ("framer", "frame"), [(LineFramer, lambda body: body + b"\n"), (HeaderFramer, HeaderFramer.frame)]
)
BODIES = st.lists(st.binary(min_size=1, max_size=2 * LIMIT).map(lambda body: body.replace(b"\n", b" ")), max_size=6)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)
FIELDS = st.dictionaries(st.sampled_from(["id", "method", "params", "result", "error"]), JSON)


def fed(framer, data, size):
    return [message for start in range(0, len(data), size) for message in framer.feed(data[start : start + size])]


@FRAMERS
@given(bodies=BODIES, size=st.integers(1, 200))
def test_messages_come_out_the_same_however_the_stream_is_cut(framer, frame, bodies, size):
    messages = fed(framer(LIMIT), b"".join(map(frame, bodies)), size)
    assert [None if isinstance(m, Oversized) else m for m in messages] == [
        b if len(b) <= LIMIT else None for b in bodies
    ]


@given(st.lists(st.sampled_from([b"Content-Length:", b" 3", b"-1", b"9" * 30, b"\r\n", b"\n"]) | st.binary()))
def test_garbage_yields_messages_or_one_kind_of_error(parts):
    with contextlib.suppress(FramingError):
        assert all(
            isinstance(m, Oversized) or m in b"".join(parts) for m in fed(HeaderFramer(LIMIT), b"".join(parts), 7)
        )


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"jsonrpc": "2.0", "id": 7, "params": "x" * 2000}, 7),
        ({"params": {"id": 1, "text": "x" * 2000}, "id": "host-2", "method": "a/b"}, "host-2"),
        ({"method": "a", "params": {"text": "x" * 2000, "id": 1}}, None),
    ],
)
def test_an_oversized_message_gives_its_own_id_or_none(message, expected):
    (dropped,) = fed(HeaderFramer(LIMIT), HeaderFramer.frame(json.dumps(message).encode()), 100)
    assert dropped.id == expected


@pytest.mark.parametrize(
    ("framer", "start", "cap"),
    [(LineFramer, b"", 1.3 * MAX_MESSAGE), (HeaderFramer, b"Content-Length: 999999999999\r\n\r\n", 2**23)],
)
def test_endless_input_is_refused_in_bounded_memory(framer, start, cap):
    framer, block = framer(), b"x" * 2**20
    tracemalloc.start()
    try:
        messages = framer.feed(start + b'{"id":1,"a":"') + [m for _ in range(200) for m in framer.feed(block)]
        assert tracemalloc.get_traced_memory()[1] < cap
    finally:
        tracemalloc.stop()
    assert [message.id for message in messages] == [1]


@given(JSON)
def test_whatever_is_read_can_be_written_and_read_again(value):
    read = jsontext.loads(json.dumps(value))
    assert json.loads(jsontext.dumps(read).decode()) == read


def test_numbers_stay_exact_or_become_null():
    assert jsontext.loads(b"[123456789012345678901234567890, 0.1, 1e999]") == [
        123456789012345678901234567890,
        0.1,
        None,
    ]


@given(st.lists(FIELDS.map(json.dumps).map(str.encode) | st.binary().map(lambda b: b.replace(b"\n", b"")), max_size=8))
def test_a_peer_outlasts_any_input_and_answers_the_next_request(lines):
    async def replies():
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.sendall(b"\n".join([*lines, b'{"id": "last", "method": "ping"}\n']))
            theirs.shutdown(socket.SHUT_WR)
            link = BufferedStream(*await asyncio.open_connection(sock=ours))
            async with open_tasks() as tasks:
                await Peer(link, tasks, lambda request: request.method, lambda method, params: None).run()
            link.close()
            return theirs.recv(1 << 20).splitlines()

    assert json.loads(asyncio.run(replies())[-1]) == {"jsonrpc": "2.0", "id": "last", "result": "ping"}
