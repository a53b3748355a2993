"""What scripts and CI rely on: exit statuses, attachments, lists and totals."""

import base64
import json

import pytest

from support.scripts import script
from support.waiting import until

CALL = ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}]


def spend(amount):
    return ["update", "usage_update", {"used": 1, "size": 9, "cost": {"amount": amount, "currency": "USD"}}]


def test_strict_fails_on_a_denial_and_only_then(host):
    denied = host.cli("run", "--strict", "--json", script(CALL, ["ask", "c"]))
    assert (denied.returncode, json.loads(denied.stdout)["turn"]["status"]) == (3, "completed")
    assert host.cli("run", "-c", "--strict", "--approve", "all", script(CALL, ["ask", "c"])).returncode == 0


def test_a_time_limit_cancels_a_turn_that_waits_for_an_answer(host):
    done = host.cli("run", "--timeout", "0.5", "--approve", "ask", "--json", script(CALL, ["ask", "c"]))
    assert (done.returncode, json.loads(done.stdout)["turn"]["status"]) == (124, "cancelled")
    assert "time limit of 0.5 s" in done.stderr


@pytest.mark.parametrize("flags", [["--timeout", "nan"], ["--timeout", "0"], ["-d", "--strict"], ["--attach", "no"]])
def test_a_mistake_in_the_flags_sends_nothing(host, flags):
    done = host.cli("run", *flags, "hello")
    assert (done.returncode, host.prompts()) == (2, [])


def test_detaching_says_what_becomes_of_approvals(host, editor):
    assert "will be denied" in host.cli("run", "-d", script()).stderr
    waiting = host.cli("run", "-d", "--approve", "ask", script(CALL, ["ask", "c"]))
    assert waiting.stderr == ""
    until(
        lambda: editor.call("threadhost/thread/get", {"threadId": waiting.stdout.strip()})["thread"].get("attention"),
        "the wait",
    )
    header, first, _ = (line.split() for line in host.cli("list").stdout.splitlines())
    assert (header[:5], first[1], first[5]) == (["THREAD", "STATUS", "AGENT", "UPDATED", "ATTENTION"], *["waiting"] * 2)


def test_images_and_texts_are_attached_whole_and_other_files_as_links(host):
    files = {"shot": b"\x89PNG\r\n", "notes é.txt": "\ufeffcafé\r\n".encode(), "data.bin": b"\0\1"}
    for name, data in files.items():
        (host.workspace / name).write_bytes(data)
    done = host.cli("run", "--json", *(f"--attach={name}" for name in files), script())
    _, image, text, link = json.loads(done.stdout)["turn"]["prompt"]
    assert (image["mimeType"], base64.b64decode(image["data"])) == ("image/png", files["shot"])
    assert text["resource"] == {"uri": (host.workspace / "notes é.txt").as_uri(), "text": "café\r\n"}
    assert (link["type"], link["name"]) == ("resource_link", "data.bin")


def test_cost_is_shown_by_turn_thread_and_day_and_a_fork_adds_none(host, editor):
    view = editor.create()
    editor.play(view, spend(0.5))
    assert "$0.75" in host.cli("run", "-c", script(spend(1.25))).stderr
    assert editor.play(view, spend(0.25))["cost"] == {"amount": 0.25, "currency": "USD"}  # the agent counts anew
    editor.play(editor.create(), ["say", "free"])
    editor.ask("thread/fork", view)
    (total,) = json.loads(host.cli("usage", "--json").stdout)["totals"]
    assert (total["agent"], total["turns"], total["cost"]["amount"]) == ("plain", 4, 1.5)
    assert host.cli("usage").stdout.splitlines()[-1].split() == ["Total", "4", "0", "0", "0", "$1.50"]
    assert "$" in host.cli("list").stdout


def test_pages_of_threads_put_what_needs_the_user_first(editor):
    plays = [[CALL, ["ask", "c"]], [["fail", -32603, "no"]], [["say", "ok"]], [["gate", "g"]], []]
    views = [editor.create() for _ in plays]
    for view, steps in zip(views[:4], plays, strict=False):
        editor.start(view, *steps)
    until(lambda: all(view.thread.get("attention") for view in views[:3]), "the marks")
    found, page = [], {"nextCursor": None}
    while "nextCursor" in page:
        page = editor.call("threadhost/thread/list", {"attentionFirst": True, "limit": 2, "cursor": page["nextCursor"]})
        found += [thread["id"] for thread in page["threads"]]
    assert found == [view.id for view in views]


def test_a_script_marks_nothing_seen_until_it_says_so(host, editor):
    host.cli("run", script(["say", "ok"]))
    (thread,) = editor.call("threadhost/thread/list", {})["threads"]
    host.cli("show")
    assert host.cli("rename", thread["id"][:8], "A", "title").stdout.endswith("to A title\n")
    assert json.loads(host.cli("seen", "--json").stdout) == {"seen": [thread["id"]]}
    (thread,) = editor.call("threadhost/thread/list", {})["threads"]
    assert (thread["title"], thread.get("attention")) == ("A title", None)


def test_doctor_names_a_dead_rule_and_a_failing_notification(host, no_real_agents):
    notify = '[notify]\ncommand = ["/bin/sh", "-c", "echo no display >&2; exit 1"]\n'
    host.configure(notify + '[[permissions.rules]]\ncommand = "a && b"\naction = "allow"\n')
    test = host.cli("doctor", "--notify")
    assert (test.returncode, "no display" in test.stdout) == (1, True)
    checks = {check["name"]: check for check in json.loads(host.cli("doctor", "plain", "--json").stdout)["checks"]}
    assert "Rule 1 can never match" in checks["rules"]["text"]
    assert (checks["notify"]["level"], "no display" in checks["notify"]["text"]) == ("warning", True)
