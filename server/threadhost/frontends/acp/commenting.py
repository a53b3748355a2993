"""`/comment` and `/blame`."""

import os.path
import re

from attrs import evolve

from threadhost.api.comments import Comment
from threadhost.errors import HostError
from threadhost.frontends.acp.reviewing import lines_named, words
from threadhost.frontends.acp.session import ClientSession
from threadhost.model.content import text_block
from threadhost.model.export import fenced, plain

MOST_SPANS = 200
# A file, which may be quoted or a mention, then its lines, and the rest as it was typed.
_PLACE_AND_TEXT = re.compile(r"""('[^']*'|"[^"]*"|\S+?)\s*(:[0-9-]+)(?:\s+(.*))?""", re.DOTALL)
_USAGE = "/comment takes FILE:LINE and a text, or: send, or: delete ID. Alone, it lists the drafts."


async def comment(session: ClientSession, argument: str) -> str:
    comments, thread_id = session.api.comments, session.thread_id
    match argument.split(maxsplit=1):
        case []:
            drafts = [it for it in await comments.of_thread(thread_id) if it.status == "draft"]
            return "\n\n".join([*map(_describe, drafts), "`/comment send` sends them." if drafts else "No drafts."])
        case ["send", *text]:
            await comments.send(session.client.identity, thread_id, [text_block(it) for it in text])
            return "Sent."
        case ["delete", comment_id]:
            await comments.delete(thread_id, comment_id)
            return "Deleted."
    found = _PLACE_AND_TEXT.fullmatch(argument)
    if not found or not (place := lines_named("".join(words(found[1])) + found[2])):
        raise HostError("invalidParams", _USAGE)
    added = await comments.add(thread_id, None, evolve(place, path=_file(session, place.path)), found[3] or "")
    return f"{_describe(added)}\n\n`/comment send` sends the drafts."


def _describe(comment: Comment) -> str:
    place = comment.current or comment
    remark = ", whose lines are gone" if comment.outdated else ""
    heading = f"**{plain(comment.path)}:{place.line}** (`{comment.id}`{remark})"
    return "\n\n".join([heading, fenced(comment.quote), plain(comment.text)])


async def blame(session: ClientSession, argument: str) -> str:
    if not (name := "".join(words(argument))):
        raise HostError("invalidParams", "/blame takes FILE or FILE:LINE")
    place = lines_named(name)
    spans = await session.api.review.blame(_file(session, place.path if place else name))
    spans = [it for it in spans if not place or (it.line <= place.bounds[1] and place.bounds[0] <= it.end_line)]
    lines = [
        f"- {it.line}{f'-{it.end_line}' * (it.end_line > it.line)}: turn {it.turn_index + 1} of"
        f" `{it.thread_id[:8]}` ({plain(it.agent)}): {plain(it.prompt)}"
        for it in spans[:MOST_SPANS]
    ]
    more = f"\n\nThese are the first {MOST_SPANS}. `threadhost blame` shows all." if spans[MOST_SPANS:] else ""
    return "\n".join(lines) + more or f"No turn wrote {'those lines' if place else 'any line of that file'}."


def _file(session: ClientSession, name: str) -> str:
    return os.path.join(session.thread.cwd, name)
