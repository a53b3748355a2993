"""Sessions that were started in an agent's own program."""

import os

import click

from threadhost.cli.client import Client
from threadhost.cli.lookup import json_option
from threadhost.cli.output import (
    Failure,
    Json,
    ago,
    dim,
    note,
    one_line,
    passing_note,
    say,
    say_json,
    short,
    table,
    warn,
)


@click.command("import")
@click.argument("prefix", metavar="[SESSION]", required=False)
@click.option("-a", "--agent", metavar="NAME", help="Only this agent's sessions.")
@json_option
def import_session(prefix: str | None, agent: str | None, as_json: bool) -> None:
    """Adopt a session from an agent's own program.

    With no SESSION, list this folder's. SESSION is any unique start of a session's id. The id of its thread is printed.
    """
    if prefix == "":
        raise click.UsageError("The session's id is empty.")
    client = Client()
    with passing_note("Looking for sessions"):
        listed = client.call("session/list", cwd=os.getcwd(), agent=agent)
    if prefix is None and as_json:
        say_json(listed)
        return
    for warning in listed.get("warnings", ()):
        warn(warning)
    if prefix is None:
        _list(listed["sessions"])
        return
    thread = _adopt(client, _find(listed["sessions"], prefix, agent))
    if as_json:
        say_json({"thread": thread})
    else:
        say(thread["id"])
        note(
            dim(f'Imported "{one_line(thread["title"])}". Go on: threadhost run --thread {short(thread["id"])} PROMPT')
        )


def _list(sessions: list[Json]) -> None:
    if not sessions:
        note("No agent has a session of its own in this folder.")
        return
    # Some agents' ids begin with the time, so the usual eight characters may not tell them apart.
    ids = {session["sessionId"] for session in sessions}
    length = next(n for n in range(8, max(map(len, ids)) + 9) if len({it[:n] for it in ids}) == len(ids))
    rows = [
        [
            session["sessionId"][:length],
            session["agent"],
            ago(session["updatedAt"]) if "updatedAt" in session else "-",
            short(session.get("threadId", "-")),
            session["title"],
        ]
        for session in sessions
    ]
    say("\n".join(table(["SESSION", "AGENT", "UPDATED", "THREAD", "TITLE"], rows)))
    note(dim("Adopt one as a thread: threadhost import SESSION"))


def _find(sessions: list[Json], prefix: str, agent: str | None) -> Json:
    found = [session for session in sessions if session["sessionId"].startswith(prefix)]
    found = [session for session in found if session["sessionId"] == prefix] or found
    if len(found) > 1:
        names = ", ".join(f"{session['sessionId']} ({session['agent']})" for session in found)
        raise Failure(f"{prefix} could be any of these sessions: {names}")
    if found:
        return found[0]
    if agent:  # it may be a whole id, of a session in another folder
        return {"agent": agent, "sessionId": prefix}
    raise Failure(f"No session in this folder starts with {prefix}. `threadhost import` lists them.")


def _adopt(client: Client, session: Json) -> Json:
    def progressed(method: str, params: Json) -> None:
        if method == "$/progress" and "percentage" in params["value"]:
            show(f"Importing, {params['value']['percentage']}%")

    client.listener = progressed
    which = {"agent": session["agent"], "sessionId": session["sessionId"], "cwd": session.get("cwd", os.getcwd())}
    with passing_note("Importing") as show:
        thread: Json = client.call("session/import", **which, workDoneToken="import")["thread"]
    return thread
