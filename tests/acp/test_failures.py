"""What a failed turn says, retries, and usage limits."""

import json
import time

import pytest

from support.waiting import until
from threadhost.acp.explanations import explain

LIMIT = [
    "fail",
    -32603,
    "Internal error",
    {"message": "You've hit your usage limit.", "codexErrorInfo": "usageLimitExceeded"},
]


def codex(**meta):
    return ["update", "session_info_update", {"_meta": {"codex": meta}}]


def sent(host):
    return [[block["text"] for block in record["params"]["prompt"]] for record in host.prompts()]


@pytest.mark.parametrize(
    ("text", "kind", "said"),
    [
        ("exceeded retry limit, last status: 429 Too Many Requests", "rateLimit", "429"),
        ('Internal error: API Error: 529 {"error": {"message": "Overloaded"}}', "overloaded", "(529 Overloaded)"),
        ("Internal error: Prompt is too long", "contextFull", "/compact"),
        ("You've hit your session limit · resets 3pm", "usageLimit", "resets 3pm"),
        ('{"type": "error", "error": {"code": 400, "message": "no such tool"}}', None, "no such tool"),
    ],
)
def test_an_error_is_one_plain_line_with_the_raw_text_behind_it(text, kind, said):
    error = explain("claude", text)
    assert (error.kind, said in error.message, "{" in error.message) == (kind, True, False)
    assert text in (error.detail or error.message)


def test_codexs_reset_time_is_read():
    error = explain("codex", "You've hit your usage limit. Try again at Dec 27th, 2026 3:45 PM.")
    assert time.strftime("%F %R", time.localtime(error.retry_at)) == "2026-12-27 15:46"


def test_an_error_that_codex_gives_as_its_answer_fails_the_turn(editor):
    view = editor.create("codex")
    turn = editor.play(
        view, ["say", "half"], codex(threadStatus={"type": "systemError"}), ["say", "last status: 429\n\n"]
    )
    assert (turn["status"], turn["error"]["kind"], view.text()) == ("failed", "rateLimit", "half")


def test_claudes_error_is_said_once(editor):
    view = editor.create("claude")
    synthetic = ["raw", {"type": "assistant", "error": "unknown"}]
    turn = editor.play(
        view, synthetic, ["say", "API Error: 400 no"], ["fail", -32603, "Internal error: API Error: 400 no"]
    )
    assert (turn["error"]["message"], view.text()) == ("400 no", "")


def test_a_refused_key_gets_a_login_hint(editor):
    turn = editor.play(editor.create(), ["fail", 400, '{"error": {"message": "API key not valid."}}'])
    assert (turn["error"]["code"], "(API key not valid.)" in turn["error"]["message"]) == ("authRequired", True)


@pytest.mark.parametrize(
    ("agent", "retry"),
    [
        (
            "claude",
            ["raw", {"subtype": "api_retry", "attempt": 2, "max_retries": 5, "error_status": 529, "error": "busy"}],
        ),
        (
            "codex",
            codex(error={"message": "Reconnecting... 2/5", "additionalDetails": "busy (HTTP 529)", "willRetry": True}),
        ),
    ],
)
def test_a_retry_shows_until_the_model_answers(host, editor, agent, retry):
    view = editor.create(agent)
    editor.start(view, retry, ["gate", "g"], ["say", "a"], ["gate", "never"])
    until(lambda: view.thread.get("activity") == "retrying", "the retry")
    assert view.thread["retry"] == {"reason": "busy (HTTP 529)", "attempt": 2, "maxAttempts": 5}
    host.open_gate("g")
    until(lambda: not {"activity", "retry"} & view.thread.keys(), "its end")


def test_a_policys_denial_that_ends_the_turn_is_no_cancel(editor):
    view = editor.create("codex")
    call = ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}]
    turn = view.ended(editor.start(view, call, ["ask", "c"], ["stop_reason", "cancelled"], approve="none"))
    assert (turn["status"], "deploy" in turn["error"]["message"]) == ("failed", True)


def test_a_usage_limit_holds_the_queue_and_going_on_finishes_the_work_first(host, editor):
    view = editor.create("claude")
    reset = ["update", "usage_update", {"_meta": {"_claude/rateLimit": {"status": "rejected", "resetsAt": 4e9}}}]
    first = editor.start(view, ["say", "half"], ["gate", "g"], reset, ["fail", -32603, "Resets 3pm"])
    second = editor.start(view)
    host.open_gate("g")
    assert (view.ended(first)["error"]["kind"], view.turns[first]["error"]["retryAt"]) == ("usageLimit", 4e9)
    thread = editor.ask("thread/get", view)["thread"]
    assert (thread["hold"], thread["status"], len(host.prompts())) == ({"turnId": first, "retryAt": 4e9}, "idle", 1)
    assert editor.ask("thread/continue", view) == {"turnId": second}
    assert (view.ended(second)["status"], "Finish that work first" in sent(host)[1][0]) == ("completed", True)


@pytest.mark.parametrize("had_begun", [True, False])
def test_going_on_later_outlives_the_host(host, editor, had_begun):
    view = editor.create("codex")
    first = editor.play(view, *[["say", "half"]] * had_begun, LIMIT)
    assert editor.ask("thread/continue", view, at=time.time() + 40) == {}
    host.stop()
    view = host.editor().watch(view.id)
    host.clock.advance(40)
    until(lambda: len(view.turns) == 2, "the turn")
    assert list(view.turns.values())[1]["prompt"] == (
        [{"type": "text", "text": "continue"}] if had_begun else first["prompt"]
    )


def test_a_cancel_takes_back_going_on(host, editor):
    view = editor.create("codex")
    editor.play(view, LIMIT)
    editor.ask("thread/continue", view, at=time.time() + 40)
    editor.ask("thread/cancel", view)
    host.clock.advance(40)
    assert ("hold" in editor.ask("thread/get", view)["thread"], len(view.turns)) == (False, 1)
    assert editor.error("threadhost/thread/continue", {"threadId": view.id})["data"]["code"] == "refused"


def test_an_answer_that_was_cut_off_is_given_back_to_the_model(host, editor):
    view = editor.create()
    editor.play(view, ["say", "the first half"], ["exit", 1])
    editor.play(view)
    editor.play(view)
    assert ["the first half" in json.dumps(prompt[:-1]) for prompt in sent(host)] == [False, True, False]
