"""Codex's archived and compressed sessions."""

import pytest

from support.transcripts import CodexFile, adopt, conversation, notices, shows, zstd
from support.waiting import until
from threadhost.features.transcripts.codex.records import parse
from threadhost.features.transcripts.lines import Position, read_piece

MOVES = [["archive"], ["compress"], ["archive", "compress"]]


@pytest.fixture
def codex(host):
    return CodexFile(host.root, host.workspace).turn("one", "1")


def titles(editor):
    return [one["title"] for one in editor.call("threadhost/session/list", {"agent": "codex"})["sessions"]]


@pytest.mark.parametrize("moves", MOVES, ids=" ".join)
def test_they_are_listed_and_imported(editor, codex, moves):
    for move in moves:
        getattr(codex, move)()
    assert titles(editor) == ["one"]
    shows(adopt(editor, "codex", codex.id), ["one", "1"])


@pytest.mark.parametrize("moves", MOVES, ids=" ".join)
def test_a_thread_follows_its_file_there_and_back(editor, codex, moves):
    thread_id = editor.call("threadhost/session/import", {"agent": "codex", "sessionId": codex.id})["thread"]["id"]
    home = codex.turn("two", "2").path
    for move in moves:
        getattr(codex, move)()
    shows(view := editor.watch(thread_id), ["one", "1"], ["two", "2"])
    if "compress" in moves:
        codex.decompress()
    codex.path = codex.path.rename(home)
    codex.turn("three", "3")
    shows(view, ["one", "1"], ["two", "2"], ["three", "3"])
    assert notices(view) == []


def test_a_damaged_one_gives_what_it_can_and_says_so(editor, codex):
    for number in range(200):
        codex.turn(f"turn {number}", "x" * 2000)
    codex.compress()
    codex.path.write_bytes(codex.path.read_bytes()[:-20])
    codex.path.with_name("rollout-junk.jsonl.zst").write_bytes(b"junk")
    assert titles(editor) == ["one"]
    view = adopt(editor, "codex", codex.id)
    until(lambda: notices(view) == ["transcriptLost"], "the notice")
    assert "is damaged" in view.of("notice")[0]["text"]
    assert conversation(view)


def test_a_long_one_is_opened_once_and_read_on_from_its_end_when_plain_again(tmp_path, monkeypatch):
    codex, opened, real_open = CodexFile(tmp_path, "/project"), [], zstd.open
    for number in range(100):
        codex.turn(str(number), "ok")
    codex.compress()
    monkeypatch.setattr(zstd, "open", lambda path: opened.append(path) or real_open(path))
    pieces = [read_piece(codex.path, Position(), parse)]
    while not pieces[-1].last:
        pieces.append(read_piece(codex.path, pieces[-1].position, parse))
    end = pieces[-1].position
    assert read_piece(codex.path, end, parse).items == []
    assert (len(pieces), sum(len(piece.items) for piece in pieces), len(opened)) == (5, 300, 1)
    codex.decompress()
    assert len(read_piece(codex.turn("more", "ok").path, end, parse).items) == 3
