"""An editor whose files are copies of the host's, under a path map."""

import pytest


class Copy:
    """`a.txt` is "new" on the host, and open in an editor whose own copy says "old"."""

    def __init__(self, host):
        self.host, self.file, self.own = host, host.workspace / "a.txt", host.root / "mine" / "a.txt"
        self.file.write_text("new")
        pairs = [{"editor": str(self.own.parent), "host": str(host.workspace)}]
        self.editor = host.editor(pathMap=pairs, capabilities={"workspace": {"applyEdit": True}})
        self.editor.open_file(self.own, "old")
        self.view = self.editor.create()

    def change(self, text):
        document = {"uri": self.own.as_uri(), "version": 2}
        params = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.editor.send(method="textDocument/didChange", params=params)

    def save(self):
        self.editor.send(method="textDocument/didSave", params={"textDocument": {"uri": self.own.as_uri()}})

    def report(self, modified):
        self.editor.send(method="threadhost/document/state", params={"uri": self.own.as_uri(), "modified": modified})

    def agent_asks(self, method, **params):
        self.editor.play(self.view, ["request", method, {"path": str(self.file), **params}])
        return self.host.log(asked=method)[-1]["reply"]

    def agent_reads(self):
        return self.agent_asks("fs/read_text_file")["result"]["content"]


@pytest.fixture
def copy(host):
    return Copy(host)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], "new"),
        ([("change", "typed")], "typed"),
        ([("change", "typed"), ("change", "old")], "new"),
        ([("change", "typed"), ("save",)], "new"),
        ([("change", "reloaded"), ("report", False)], "new"),
        ([("report", True)], "old"),
        ([("report", False)], "new"),
        ([("change", "typed"), ("report", True), ("change", "old")], "new"),
    ],
)
def test_only_real_edits_are_unsaved_text(copy, steps, expected):
    for name, *arguments in steps:
        getattr(copy, name)(*arguments)
    assert copy.agent_reads() == expected


def test_a_link_to_an_unedited_copy_stays_a_link_to_the_hosts_file(copy, host):
    prompt = [{"type": "text", "text": "hi"}, {"type": "resource_link", "uri": copy.own.as_uri(), "name": "a.txt"}]
    copy.view.ended(copy.editor.ask("turn/start", copy.view, prompt=prompt)["turnId"])
    sent = host.log(method="session/prompt")[0]["params"]["prompt"][-1]
    assert (sent["type"], sent["uri"]) == ("resource_link", copy.file.as_uri())


def test_a_write_goes_to_the_host_and_leaves_a_copy_that_differs_alone(copy):
    assert "result" in copy.agent_asks("fs/write_text_file", content="newer")
    assert copy.file.read_text() == "newer"
    assert copy.editor.got("workspace/applyEdit") == []


def test_a_write_over_typed_text_is_still_refused(copy):
    copy.change("typed")
    assert "unsaved changes" in copy.agent_asks("fs/write_text_file", content="newer")["error"]["message"]
    assert copy.file.read_text() == "new"


def test_a_file_is_fetched_from_the_host_by_the_editors_name_for_it(copy, host):
    def refusal(path):
        return copy.editor.error("threadhost/file/read", {"path": str(path)})["data"]["code"]

    assert copy.editor.call("threadhost/file/read", {"path": str(copy.own)}) == {"text": "new"}
    (host.workspace / "image").write_bytes(b"\xff\xd8")
    assert refusal(copy.own.with_name("missing")) == "notFound"
    assert refusal(copy.own.with_name("image")) == refusal(copy.own.parent) == "refused"
    assert refusal("a.txt") == "invalidParams"
