"""Directing a thread's agent: steering it, its jobs, going on after a limit, and releasing it."""

import datetime
import re
import shlex
import time

import click

from threadhost.cli import summaries
from threadhost.cli.attachments import attachment
from threadhost.cli.client import Client
from threadhost.cli.lookup import find_thread, json_option, thread_argument
from threadhost.cli.output import Failure, Json, count, dim, inert, note, one_line, say, say_json, short, table, warn
from threadhost.cli.prompts import read_prompt
from threadhost.cli.reading import read_thread
from threadhost.cli.view import ended


@click.command()
@click.argument("thread_id", metavar="THREAD")
@click.argument("words", metavar="MESSAGE", nargs=-1)
@click.option("--attach", "files", type=click.Path(exists=True, dir_okay=False), multiple=True, help="As for run.")
@json_option
def steer(thread_id: str, words: tuple[str, ...], files: tuple[str, ...], as_json: bool) -> None:
    """Add a message to the running turn. If the agent cannot take it now, it is queued."""
    text, _ = read_prompt(words)
    if not text:
        raise click.UsageError("The message is empty.")
    prompt = [{"type": "text", "text": text}, *map(attachment, files)]
    client = Client()
    thread = find_thread(client, thread_id)
    name = short(thread["id"])
    turn = read_thread(client, thread, enough=lambda it: it.running() or any(map(ended, it.turns.values()))).running()
    if turn is None:
        raise Failure(f"Nothing is running in thread {name}. To start a turn: threadhost run --thread {name} PROMPT")
    result = client.call("turn/steer", threadId=thread["id"], turnId=turn["id"], prompt=prompt)
    if as_json:
        say_json({"threadId": thread["id"], **result})
    elif result["outcome"] == "steered":
        say(f"The message has joined turn {turn['index'] + 1} of thread {name}.")
    else:
        say(f"{one_line(thread['agent'])} could not take the message during its turn, so it is queued.")


@click.command()
@thread_argument
@click.option("--stop", "job_ids", metavar="JOB", multiple=True, help="Stop this job, or `all`. Repeatable.")
@json_option
def jobs(thread_id: str | None, job_ids: tuple[str, ...], as_json: bool) -> None:
    """List or stop what a thread's agent has running in the background."""
    client = Client()
    thread = find_thread(client, thread_id)
    running = {job["id"]: job["description"] for job in thread.get("background", ())}
    if unknown := [job_id for job_id in job_ids if job_id not in (*running, "all")]:
        raise Failure(
            f"Thread {short(thread['id'])} has no job {unknown[0]!r}. It has: {', '.join(running) or 'none'}."
        )
    chosen = [job_id for job_id in running if {job_id, "all"} & set(job_ids)]
    stopped = [it for it in chosen if client.call("job/stop", threadId=thread["id"], jobId=it)["stopped"]]
    if as_json:
        left = [job for job in thread.get("background", ()) if job["id"] not in chosen]
        say_json({"threadId": thread["id"], "jobs": left, "stopped": stopped})
    elif not running:
        note(f"Thread {short(thread['id'])} has no background job.")
    elif job_ids:
        for job_id in chosen:
            say(f"{'Stopped' if job_id in stopped else 'Ended already'}: {one_line(running[job_id])}")
    else:
        say("\n".join(table(["JOB", "DESCRIPTION"], list(running.items()))))


@click.command("continue")
@thread_argument
@click.option("--at", "when", metavar="WHEN", help="Not now, but at `reset`, at HH:MM, or after a time such as 90m.")
@json_option
def go_on(thread_id: str | None, when: str | None, as_json: bool) -> None:
    """Go on with a thread that a usage limit holds."""
    client = Client()
    thread = find_thread(client, thread_id)
    name = short(thread["id"])
    if "hold" not in thread:
        raise Failure(f"No usage limit holds thread {name}. To send it a prompt: threadhost run --thread {name} PROMPT")
    at = None if when is None else moment_of(when, thread["hold"])
    result = client.call("thread/continue", threadId=thread["id"], at=at)
    if as_json:
        say_json({"threadId": thread["id"], **result} | ({"continueAt": at} if at else {}))
    elif at and "turnId" not in result:
        say(f"Thread {name} goes on at {summaries.clock_time(at)}. To call that off: threadhost cancel {name}")
    else:
        say(f"Thread {name} goes on: threadhost watch {name}")


def moment_of(when: str, hold: Json) -> float:
    """The Unix time that `--at` means. A time of day is the next such."""
    if when == "reset":
        if "retryAt" not in hold:
            raise Failure("The agent did not say when its limit resets. Give a time, such as --at 18:00.")
        return float(hold["retryAt"])
    if found := re.fullmatch(r"(\d{1,4})([smh])", when):
        return time.time() + int(found[1]) * {"s": 1, "m": 60, "h": 3600}[found[2]]
    if found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", when):
        now = datetime.datetime.now()
        today = now.replace(hour=int(found[1]), minute=int(found[2]), second=0, microsecond=0)
        return (today + datetime.timedelta(days=today <= now)).timestamp()
    raise click.BadParameter("give reset, a time of day such as 18:00, or a wait such as 90m", param_hint="--at")


@click.command()
@thread_argument
@json_option
def release(thread_id: str | None, as_json: bool) -> None:
    """End an idle thread's agent and its jobs. The next prompt starts it again."""
    client = Client()
    thread = find_thread(client, thread_id)
    released = client.call("thread/release", threadId=thread["id"])["released"]
    if as_json:
        say_json({"threadId": thread["id"], "released": released})
    elif released:
        ended_jobs = f", and {count(len(thread['background']), 'job')}" if thread.get("background") else ""
        say(f"Ended the agent of thread {short(thread['id'])}{ended_jobs}.")
    else:
        say(f"Thread {short(thread['id'])} has no agent running.")


@click.command()
@thread_argument
@json_option
def resume(thread_id: str | None, as_json: bool) -> None:
    """Print the line that opens a thread in its agent's own program.

    To run it at once: eval "$(threadhost resume)"
    """
    client = Client()
    thread = find_thread(client, thread_id)
    found = client.call("thread/resumeCommand", threadId=thread["id"])
    if thread["status"] != "idle" or thread.get("background"):
        warn(f"The agent is still at work. Let it finish first: threadhost watch {short(thread['id'])} --wait")
    elif client.call("thread/release", threadId=thread["id"])["released"]:  # Codex lets one process have a session
        note(dim("The idle agent has been released, to make way."))
    if as_json:
        say_json({"threadId": thread["id"], **found})
    else:
        say(inert(f"cd {shlex.quote(found['cwd'])} && {shlex.join(found['command'])}"))
