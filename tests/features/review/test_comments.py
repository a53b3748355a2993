"""Comments are the host's, follow their lines, and go out as one prompt."""

import pytest

from support.waiting import until
from threadhost.features.comments.anchors import anchor_at, locate


@pytest.fixture
def commented(work, repository):
    work.run("echo new >>a.txt; rm src/b.txt")
    return work.ask("comment/add", path="a.txt", line=41, text="why?")["comment"]


def listed(work):
    return work.ask("comment/list")["comments"]


@pytest.mark.parametrize(
    ("then", "line", "now", "found"),
    [
        ("a|b|c", 2, "x|y|a|b|c", 4),
        ("a|b|c", 2, "c|a|  b", 3),
        ("a|b|c", 2, "a|B|c", None),
        ("f|}|g|}", 4, "g|}|f|}", 2),
        ("f|}||g|}|", 2, "g|}|", None),
        ("x|x|x", 2, "x|x|x", 2),
    ],
)
def test_lines_are_found_again_and_never_mistaken_for_a_twin(then, line, now, found):
    assert locate(anchor_at(then.split("|"), line, line), now.split("|"), line) == found


def test_drafts_outlive_the_host_and_are_sent_once(work, host, commented):
    work.ask("comment/add", path="src/b.txt", line=1, side="before", turnId=work.turn_id, text="keep ``` this")
    host.stop()
    editor = host.editor()
    assert len(editor.call("threadhost/comment/list", {})["comments"]) == 2
    view = editor.watch(work.view.id)
    editor.ask("comment/edit", view, commentId=commented["id"], text="why this?")
    for _ in range(2):
        view.ended(editor.ask("comment/send", view, text="Nearly.", turnId="once")["turnId"])
    opening, review = (block["text"] for block in view.turns["once"]["prompt"])
    assert (opening, len(view.turns)) == ("Nearly.", 2)
    assert "a.txt:41\n\n```\nnew\n```\n\nwhy this?" in review
    assert "src/b.txt:1 (as it was before your change)" in review
    assert {(it["status"], it["sentTurnId"]) for it in editor.ask("comment/list", view)["comments"]} == {
        ("sent", "once")
    }
    assert "no draft" in editor.error("threadhost/comment/send", {"threadId": view.id})["message"]


def test_comments_of_a_withdrawn_turn_are_drafts_again(work, editor, commented):
    with work.turn():
        editor.cancel(work.view, work.ask("comment/send")["turnId"])
    assert [comment["status"] for comment in listed(work)] == ["draft"]


def test_every_client_hears_where_the_lines_went(work, host, repository, commented):
    other = host.editor()

    def hears(check):
        until(lambda: any(check(news["comments"]) for news in other.got("threadhost/comment/changed")[-1:]), "news")

    work.open("a.txt")
    work.save("a.txt", "top\n" + repository.read("a.txt"))
    hears(lambda comments: comments[0]["current"] == {"line": 42, "endLine": 42})
    work.run("mv a.txt moved.txt")
    hears(lambda comments: comments[0]["file"].endswith("moved.txt") and not comments[0]["outdated"])
    work.run(": >moved.txt")
    hears(lambda comments: comments[0]["outdated"] and "current" not in comments[0])
    work.ask("thread/delete")
    hears(lambda comments: comments == [])


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"line": 42}, "has no line 42"),
        ({"text": " "}, "is empty"),
        ({"path": "src/b.txt"}, "no file src/b.txt after"),
        ({"path": "nope"}, "not among the changes"),
        ({"path": "../home/config.toml", "side": "current"}, "outside this thread's folder"),
    ],
)
def test_a_bad_comment_is_refused(work, editor, commented, params, said):
    good = {"threadId": work.view.id, "path": "a.txt", "line": 1, "text": "x"}
    assert said in editor.error("threadhost/comment/add", good | params)["message"]
    assert listed(work) == [commented]


def test_a_plain_editor_sees_drafts_as_diagnostics_and_sends_them(work, host, commented):
    plain = host.editor()
    (published,) = until(lambda: plain.got("textDocument/publishDiagnostics"), "diagnostics")
    (diagnostic,) = published["diagnostics"]
    assert (diagnostic["message"], diagnostic["range"]["start"]["line"]) == ("Draft comment: why?", 40)
    start = diagnostic["range"]["start"]
    place = {"textDocument": {"uri": published["uri"]}, "range": {"start": start, "end": start}}
    send, delete = plain.call("textDocument/codeAction", place | {"context": {"diagnostics": [diagnostic]}})
    assert delete["title"] == "threadhost: delete the comment “why?”"
    plain.call("workspace/executeCommand", {"command": send["command"], "arguments": send["arguments"]})
    assert plain.got("textDocument/publishDiagnostics")[-1]["diagnostics"] == []
    assert listed(work)[0]["status"] == "sent"
