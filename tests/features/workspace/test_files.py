"""The agent's reads and writes, against the disk and against open buffers."""

import errno
import os
import re
from unittest import mock

import pytest

from support.editor import Editor
from support.scripts import script
from threadhost.features.workspace.disk import MAX_BYTES, FileRefused, Stored, prepare, replace
from threadhost.features.workspace.documents import Document

BOM = b"\xef\xbb\xbf"
EDITS = {"workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}}}


class OneBuffer(Editor):
    """An editor with one ASCII file open, which applies edits unless `willing` is unset."""

    willing = True

    def load(self, path, text=None):
        self.uri, self.version, self.edits = path.as_uri(), 1, []
        self.text = path.read_bytes().decode() if text is None else text
        self.open_file(path, self.text)

    def type(self, text):
        self.text, self.version = text, self.version + 1
        document = {"uri": self.uri, "version": self.version}
        self.send(
            method="textDocument/didChange", params={"textDocument": document, "contentChanges": [{"text": text}]}
        )

    def received(self, message):
        if message["method"] != "workspace/applyEdit":
            return super().received(message)
        (change,) = message["params"]["edit"]["documentChanges"]
        applied = self.willing and change["textDocument"] == {"uri": self.uri, "version": self.version}
        self.send(id=message["id"], result={"applied": applied})
        if applied:
            text, starts = self.text, [0, *(found.end() for found in re.finditer("\n", self.text))]
            for edit in reversed(change["edits"]):
                start, end = (starts[at["line"]] + at["character"] for at in edit["range"].values())
                text = text[:start] + edit["newText"] + text[end:]
            self.edits += change["edits"]
            self.type(text)
        return None


class Agent:
    def __init__(self, host, editor):
        self.host, self.editor, self.view = host, editor, editor.create("claude")

    def ask(self, method, path, **params):
        self.editor.play(self.view, ["request", method, {"path": str(path), **params}])
        return self.host.log("asked")[-1]["reply"]

    def read(self, path, **params):
        return self.ask("fs/read_text_file", path, **params)["result"]["content"]

    def write(self, path, content):
        assert self.ask("fs/write_text_file", path, content=content).get("result") == {}

    def refusal(self, path, **content):
        return self.ask("fs/write_text_file" if content else "fs/read_text_file", path, **content)["error"]


@pytest.fixture
def editor(host):
    host.peers.append(editor := OneBuffer(host, "window", capabilities=EDITS))
    return editor


@pytest.fixture
def agent(host, editor):
    return Agent(host, editor)


@pytest.fixture
def file(host):
    (path := host.workspace / "naïve file.txt").write_text("one\ntwo\nthree\n")
    return path


# The disk


def test_line_and_limit(agent, file):
    file.write_bytes(BOM + "a\fb\u2028c\r\nd\ne".encode())
    cases = [({}, "a\fb\u2028c\r\nd\ne"), ({"limit": 1}, "a\fb\u2028c\r\n"), ({"line": 2}, "d\ne")]
    cases += [({"line": 2, "limit": 1}, "d\n"), ({"line": 9}, ""), ({"limit": 0}, ""), ({"line": None}, cases[0][1])]
    assert [(params, agent.read(file, **params)) for params, _ in cases] == cases
    assert agent.ask("fs/read_text_file", file, line=-1)["error"]["code"] == -32602


def test_a_missing_file_is_resource_not_found(host, agent):
    error = agent.refusal(host.workspace / "absent")
    assert (error["code"], error["message"]) == (-32002, f"Resource not found: {host.workspace}/absent")


def test_a_write_keeps_line_ends_mark_mode_and_links(host, agent, file):
    file.write_bytes(BOM + b"one\r\ntwo\r\n")
    file.chmod(0o751)
    (link := host.workspace / "link").symlink_to(file)
    with file.open("rb") as earlier_reader:
        agent.write(link, "one\n2\n")
        assert earlier_reader.read() == BOM + b"one\r\ntwo\r\n"
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (BOM + b"one\r\n2\r\n", 0o751)
    assert link.is_symlink() and set(host.workspace.iterdir()) == {file, link}


def test_a_write_that_fails_leaves_the_file_and_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "a").write_text("kept")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FileRefused, match="a: No space left"):
        replace(path, b"new")
    assert [found.read_text() for found in tmp_path.iterdir()] == ["kept"]


def test_a_read_only_file_is_refused(tmp_path, monkeypatch):
    (path := tmp_path / "a").touch(0o444)
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anything
    with pytest.raises(FileRefused, match="read-only"):
        prepare(path, Stored("new"))


def test_a_new_file_gets_its_folders_and_its_text_as_given(host, agent):
    agent.write(path := host.workspace / "a/b/new.bat", "x\r\n")
    assert path.read_bytes() == b"x\r\n"


def test_what_is_not_utf8_text_is_refused_by_name_and_left(host, editor, agent, file):
    for data in ("café".encode("latin-1"), "text".encode("utf-16")):
        file.write_bytes(data)
        editor.load(file, "as the editor decoded it")
        for error in (agent.refusal(file), agent.refusal(file, content="new")):
            assert error["message"] == f"{file} is not UTF-8 text"
        assert (file.read_bytes(), editor.edits) == (data, [])


def test_folders_pipes_and_huge_files_are_refused(host, agent, file):
    os.mkfifo(pipe := host.workspace / "pipe")
    os.truncate(file, MAX_BYTES + 1)
    assert "not a regular file" in agent.refusal(pipe)["message"]
    assert "not a regular file" in agent.refusal(host.workspace, content="")["message"]
    assert "16 MiB" in agent.refusal(file)["message"]
    assert "not a path" in agent.refusal("a\0b")["message"]


def test_no_path_leads_out_of_the_folder(host, agent):
    (sibling := host.root / "work space too").mkdir()
    (private := sibling / "private").write_text("not for the agent")
    for name, target in {"file": private, "folder": sibling, "dangling": sibling / "new"}.items():
        (host.workspace / name).symlink_to(target)
    for name in (private, "../work space too/private", "file", "folder/new", "dangling"):
        for error in (agent.refusal(host.workspace / name), agent.refusal(host.workspace / name, content="x")):
            assert "outside this thread's folder" in error["message"]
    assert [path.read_text() for path in sibling.iterdir()] == ["not for the agent"]


# Buffers


def test_a_clean_buffer_yields_to_the_disk_and_a_modified_one_does_not(editor, agent, file):
    editor.load(file)
    assert agent.read(file) == "one\ntwo\nthree\n"
    file.write_text("by a shell\n")
    assert agent.read(file) == "by a shell\n"
    editor.type("by a shell\n")  # the editor reloads
    editor.call("threadhost/thread/list", {})
    file.write_text("by a shell again\n")
    assert agent.read(file) == "by a shell again\n"
    editor.type("typed\n")
    file.write_text("by a shell once more\n")
    assert agent.read(file) == "typed\n"
    editor.send(method="textDocument/didClose", params={"textDocument": {"uri": editor.uri}})
    assert agent.read(file) == "by a shell once more\n"


def test_a_buffer_can_be_unsaved_from_the_start(host, editor, agent, file):
    editor.load(file, "restored after a crash\n")
    editor.load(new := host.workspace / "never saved", "new\n")
    assert (agent.read(file), agent.read(new)) == ("restored after a crash\n", "new\n")


def test_unsaved_text_leaves_with_its_editor(host, agent, file):
    other = host.editor()
    other.open_file(file, "typed\n")
    other.call("threadhost/thread/list", {})
    assert agent.read(file) == "typed\n"
    other.send(method="exit")
    other.process.wait()
    assert agent.read(file) == file.read_text()


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 7), ("utf-16", 3), ("utf-32", 2)])
def test_changes_count_in_the_negotiated_encoding(host, file, encoding, column):
    editor = host.editor(capabilities={"general": {"positionEncodings": [encoding]}})
    editor.open_file(file, "\f\n😀\u2028end")
    at = {"line": 1, "character": column}
    change = {"range": {"start": at, "end": at}, "text": "!"}
    params = {"textDocument": {"uri": file.as_uri(), "version": 2}, "contentChanges": [change]}
    editor.send(method="textDocument/didChange", params=params)
    assert Agent(host, editor).read(file) == "\f\n😀\u2028!end"


def test_a_malformed_change_ends_the_trust_in_the_copy(editor, agent, file):
    editor.load(file, "typed\n")
    params = {"textDocument": {"uri": editor.uri, "version": 2}, "contentChanges": [{"range": {}, "text": "x"}]}
    editor.send(method="textDocument/didChange", params=params)
    assert agent.read(file) == file.read_text()
    assert "Invalid didChange" in editor.got("window/logMessage")[0]["message"]


def test_writes_to_an_open_file_are_small_edits_and_reach_the_disk(editor, agent, file):
    file.write_bytes(b"one\r\ntwo\r\nthree\r\n")
    editor.load(file)
    writes = [{"path": str(file), "content": text} for text in ("one\n2\nthree\n", "one\n2\nthree\n4\n")]
    editor.play(agent.view, *(["request", "fs/write_text_file", write] for write in writes))
    assert [edit["newText"] for edit in editor.edits] == ["2", "4\r\n"]
    assert editor.text.encode() == file.read_bytes() == b"one\r\n2\r\nthree\r\n4\r\n"


def test_writing_what_the_buffer_holds_doubles_nothing(editor, agent, file):
    editor.load(file)
    editor.type("typed\n")
    agent.write(file, "typed\n")
    assert (editor.text, file.read_text(), editor.edits) == ("typed\n", "typed\n", [])


@pytest.mark.parametrize("read_earlier", [False, True])
def test_unsaved_text_that_the_agent_has_not_read_stops_a_write(editor, agent, file, read_earlier):
    editor.load(file, "typed\n")
    if read_earlier:
        agent.read(file)
    editor.type("typed more\n")
    assert "unsaved changes" in agent.refusal(file, content="new\n")["message"]
    assert (editor.text, file.read_text()) == ("typed more\n", "one\ntwo\nthree\n")


@pytest.mark.parametrize(("content", "notices"), [("typed\nnew\n", []), ("new\n", ["unsavedTextReplaced"])])
def test_replacing_unsaved_text_that_was_read_is_not_silent(editor, agent, file, content, notices):
    editor.load(file)
    editor.type("one\ntyped\n")
    agent.read(file)
    agent.write(file, content)
    assert editor.text == file.read_text() == content
    assert [notice["code"] for notice in agent.view.of("notice")] == notices


def test_an_edit_that_the_editor_refuses_fails_only_if_text_is_at_stake(editor, agent, file):
    editor.load(file)
    editor.willing = False
    agent.write(file, "new\n")
    editor.type("typed\n")
    assert agent.read(file) == "typed\n"
    assert "did not take the edit" in agent.refusal(file, content="newer\n")["message"]
    assert file.read_text() == "new\n"


def test_an_edit_on_disk_flags_a_modified_buffer_once_and_leaves_it_intact(host, editor, agent, file):
    (clean := host.workspace / "clean").write_text("saved\n")
    editor.load(clean)
    editor.load(file)
    editor.type("typed\n")
    editor.play(agent.view, *(["disk", path.name, "by the agent\n"] for path in (file, clean)))
    assert (editor.text, editor.edits, agent.read(file)) == ("typed\n", [], "typed\n")
    (notice,) = agent.view.of("notice")
    assert notice["code"] == "unsavedTextConflict" and str(file) in notice["text"]


def test_a_turns_end_looks_only_at_the_open_files_of_its_own_folder(host, editor, agent, file):
    (elsewhere := host.root / "elsewhere").write_text("saved\n")
    editor.load(elsewhere)
    editor.load(file)
    with mock.patch.object(Document, "overtaken_since", autospec=True, return_value=False) as looked:
        editor.play(agent.view, ["say", "ok"])
    assert [call.args[0].path for call in looked.call_args_list] == [file]


def test_a_linked_file_carries_its_unsaved_text(host, editor, agent, file):
    (clean := host.workspace / "clean").write_text("saved\n")
    editor.load(clean)
    editor.load(file, "first\nsecond\nthird\n")
    uris = [file.as_uri(), f"{file.as_uri()}#L2-L2", clean.as_uri()]
    links = [{"type": "resource_link", "uri": uri, "name": "file"} for uri in uris]
    prompt = [*links, {"type": "text", "text": script()}]
    turn = editor.call("threadhost/turn/start", {"threadId": agent.view.id, "prompt": prompt})["turnId"]
    assert agent.view.ended(turn)["prompt"] == prompt
    whole, part, link, _ = host.prompts()[0]["params"]["prompt"]
    assert "first\nsecond\nthird\n" in whole["text"]
    assert re.findall("first|second|third", part["text"]) == ["second"]
    assert link == links[2]
