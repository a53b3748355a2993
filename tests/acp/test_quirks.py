"""Where real agents' sessions, titles, costs, modes and models differ from what ACP suggests."""

import json

import pytest

from support.scripts import AGENT, script


def choice(option_id, category, *values):
    options = [{"value": value, "name": value} for value in values]
    return {"id": option_id, "name": option_id, "category": category, "currentValue": values[0], "options": options}


@pytest.fixture
def gemini(host, editor):
    host.configure(f"[agents.gemini]\ncommand = {json.dumps([*AGENT, str(host.state), 'gemini'])}\nsettle = 0")
    return editor.create("gemini")


def test_a_session_is_resumed_under_the_id_that_it_moved_to(host, editor):
    view = editor.create("claude")
    editor.play(view, ["raw", {"subtype": "session_state_changed", "state": "idle", "session_id": "moved"}])
    editor.play(view)
    editor.ask("thread/release", view)
    editor.play(view)
    assert [record["params"]["sessionId"] for record in host.log(method="session/load")] == ["moved"]


def test_a_title_that_only_repeats_a_prompt_is_not_taken(editor):
    view = editor.create()
    editor.play(view, ["update", "session_info_update", {"title": "A real title"}])
    echo = "Please look at the failing tests of the parser and tell me which of them are worth keeping at all"
    script = json.dumps([["update", "session_info_update", {"title": echo[:90] + "…"}]])
    view.ended(editor.ask("turn/start", view, prompt=[{"type": "text", "text": f"{echo} @script {script}"}])["turnId"])
    assert view.thread["title"] == "A real title"


def test_a_threads_cost_never_falls(editor):
    view = editor.create()
    for cost in (2, None, 0.5, 1):
        fields = {"used": 1, "size": 2} | ({"cost": {"amount": cost, "currency": "USD"}} if cost else {})
        editor.play(view, ["update", "usage_update", fields])
    assert view.thread["usage"]["cost"] == {"amount": 3, "currency": "USD"}


def test_compaction_is_shown_as_such(editor):
    view = editor.create()
    statuses = ("in_progress", "completed", "completed")
    editor.play(view, *(["update", "compaction_update", {"compactionId": "c", "status": it}] for it in statuses))
    assert [notice["code"] for notice in view.of("notice")] == ["compacting", "compacted"]


@pytest.mark.parametrize("category", ["mode", "collaboration_mode"])
@pytest.mark.parametrize("started", [True, False])
def test_a_mode_that_is_only_an_options_value_can_be_chosen(host, editor, category, started):
    host.faults(settings={"configOptions": [choice("how", category, "build", "plan")]})
    view = editor.create()
    if started:
        editor.ask("thread/prepare", view, wait=True)
    editor.ask("thread/configure", view, mode="plan")
    assert editor.play(view)["status"] == "completed"
    assert [record["params"]["value"] for record in host.log(method="session/set_config_option")] == ["plan"]


def test_geminis_model_is_an_option_that_outlives_its_process(host, editor, gemini):
    models = [{"modelId": name, "name": name} for name in ("flash", "pro")]
    host.faults(settings={"models": {"currentModelId": "flash", "availableModels": models}})
    editor.play(gemini)
    assert (
        editor.ask("thread/configure", gemini, options={"model": "pro"})["thread"]["options"][0]["currentValue"]
        == "pro"
    )
    editor.ask("thread/release", gemini)
    editor.play(gemini)
    assert [record["params"]["modelId"] for record in host.log(method="session/set_model")] == ["pro", "pro"]


def test_geminis_mode_marker_is_a_change_of_mode(editor, gemini):
    editor.play(gemini, ["say", "[MODE_UPDATE] plan"], ["say", "hi"])
    assert (gemini.thread["mode"], gemini.text()) == ("plan", "hi")


def test_a_workspaces_other_folders_go_to_an_agent_that_takes_them(host):
    host.faults(capabilities={"sessionCapabilities": {"additionalDirectories": {}}})
    zed = host.acp_editor()
    zed.call("session/new", zed.setup | {"additionalDirectories": [str(host.root / "lib")]})
    assert host.log(method="session/new")[0]["params"]["additionalDirectories"] == [str(host.root / "lib")]


def test_a_hand_over_carries_an_approved_plan_whole(host, editor):
    view, plan = editor.create(), "".join(f"step {number}\n" for number in range(9000))
    call = ["update", "tool_call", {"toolCallId": "c", "title": "Ready?", "rawInput": {"plan": plan}}]
    turn = editor.start(view, call, ["ask", "c"])
    editor.respond(view, view.asking()[0], "yes")
    view.ended(turn)
    fork = editor.watch(editor.ask("thread/fork", view, agent="codex")["thread"]["id"])
    fork.ended(editor.ask("turn/start", fork, prompt=[{"type": "text", "text": script()}])["turnId"])
    assert plan in host.prompts()[-1]["params"]["prompt"][0]["text"]
