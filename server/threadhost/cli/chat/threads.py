"""The commands that start, copy, open and look after threads."""

import os

from threadhost.cli import far_host, wording
from threadhost.cli.chat.chat import Chat
from threadhost.cli.chat.mentions import prompt_blocks
from threadhost.cli.chat.menu import Choice, Menu
from threadhost.cli.chat.outbox import Action
from threadhost.cli.chat.session import project_folder
from threadhost.cli.chat.transcript import prompt_text
from threadhost.cli.chat.wrapping import clip
from threadhost.cli.commands.review import report
from threadhost.cli.output import Failure, bold, dim, one_line
from threadhost.cli.summaries import clock_time
from threadhost.cli.view import in_order


async def switch(chat: Chat, prefix: str) -> None:
    session = chat.session
    if not prefix:
        if not (answer := await chat.prompt.ask(chat.overview.menu(lambda: chat.terminal.size.columns))):
            return
        prefix = answer.value

    async def open_thread() -> None:
        await session.open((await session.connection.request("thread/get", threadId=prefix))["thread"]["id"])

    chat.outbox.add(Action("/threads", open_thread))


async def new(chat: Chat, typed: str) -> None:
    thread, (agent, worktree) = chat.session.thread, _agent_and_worktree(typed)
    wanted = {"agent": agent or thread["agent"], "cwd": project_folder(thread), "worktree": worktree or None}
    await chat.session.open_new(wanted)


async def fork(chat: Chat, typed: str) -> None:
    agent, worktree = _agent_and_worktree(typed)
    has_moved = not (far_host.url() or os.path.isdir(chat.session.thread["cwd"]))
    here = os.getcwd() if has_moved else None
    forked = await chat.session.call("thread/fork", agent=agent, worktree=worktree or None, cwd=here)
    await chat.session.open(forked["thread"]["id"])
    await chat.session.call("thread/prepare")


async def edit(chat: Chat, typed: str) -> None:
    """Fork before a turn, and put its words in the prompt."""
    session, width = chat.session, chat.terminal.size.columns - 12
    turns = [it for it in reversed(in_order(session.view.turns.values())) if it["prompt"] and "startedAt" in it]
    choices = [Choice(it, f"{it['index'] + 1:>3}  {clip(one_line(prompt_text(it['prompt'])), width)}") for it in turns]
    menu = Menu([bold("Go back to which message?")], lambda: choices, "Type to search · Esc closes", searches=True)
    if not (answer := await chat.prompt.ask(menu)):
        return
    turn, revert = answer.value, False
    if any(it.get("changedFiles") for it in turns if it["index"] >= turn["index"]):
        options = [Choice("keep", "Keep the files as they are"), Choice("revert", "Revert those changes")]
        if not (chosen := await chat.prompt.choose("Files have changed since that message", options)):
            return
        revert = chosen == "revert"
    source = session.thread
    forked = await session.call("turn/edit", turnId=turn["id"], revert=revert or None, draft=True)
    await session.open(forked["thread"]["id"])
    if "reverted" in forked:
        session.say(*report(source, forked["reverted"]))
    chat.prompt.put_back(text := prompt_text(forked["prompt"]))
    if len(prompt_blocks(text, session.thread["cwd"])) < len(forked["prompt"]):
        session.notice("That message had attachments. To send a file again, mention it with @.")


async def rename(chat: Chat, title: str) -> None:
    if not title:
        raise Failure("Give the title too, as in: /rename Fix the login form")
    thread = (await chat.session.call("thread/configure", title=title))["thread"]
    chat.session.say(dim(f"The thread is now called {one_line(thread['title'])}."))


async def details(chat: Chat, typed: str) -> None:
    """Print what was folded away last: a failure's detail, or a call's whole output."""
    view = chat.session.view
    for turn in reversed(in_order(view.turns.values())):
        if detail := wording.detail(turn):
            chat.session.say(bold(f"Why turn {turn['index'] + 1} failed"), *detail)
            return
        calls = in_order(it for it in view.entries.values() if it["turnId"] == turn["id"] and it["kind"] == "toolCall")
        for call in reversed(calls):
            if lines := [*wording.diffs(call, view.thread["cwd"]), *wording.call_output(call)]:
                chat.session.say(bold(wording.title(call)), *(f"  {line}" for line in lines))
                return
    chat.session.say(dim("There is nothing to unfold."))


async def jobs(chat: Chat, typed: str) -> None:
    session = chat.session
    if not (choices := [Choice(job, one_line(job["description"])) for job in session.thread.get("background", ())]):
        session.say(dim("The agent has no background jobs."))
        return
    job = await chat.prompt.choose("Stop which background job?", choices)
    if job and not (await session.call("job/stop", jobId=job["id"]))["stopped"]:  # else the host leaves a notice
        session.say(dim("That job had ended already."))


async def go_on(chat: Chat, typed: str) -> None:
    session = chat.session
    if not (hold := session.thread.get("hold")):
        raise Failure("No usage limit holds this thread.")
    choices = [Choice({}, "Go on now")]
    if "retryAt" in hold:
        choices.append(Choice({"at": hold["retryAt"]}, f"Go on at {clock_time(hold['retryAt'])}, even if I have left"))
    for agent in (await session.connection.request("agent/list"))["agents"]:
        if agent["available"] and agent["name"] != session.thread["agent"]:
            choices.append(Choice({"agent": agent["name"]}, f"Hand over to {one_line(agent['name'])}"))
    if (way := await chat.prompt.choose("After the usage limit", choices)) is None:
        return
    if "agent" in way:
        await chat.stop()  # or both agents would do the work
        await fork(chat, way["agent"])
    else:
        await session.call("thread/continue", **way)


def _agent_and_worktree(typed: str) -> tuple[str | None, bool]:
    names = [word for word in typed.split() if word != "--worktree"]
    if len(names) > 1 or any(name.startswith("-") for name in names):
        raise Failure("This command takes an agent's name, --worktree, or both.")
    return next(iter(names), None), "--worktree" in typed.split()
