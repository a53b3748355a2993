"""Reading a thread from the host, a page at a time."""

from collections.abc import Callable
from typing import Any, Literal

from threadhost.cli.client import Client
from threadhost.cli.output import Json
from threadhost.cli.view import View

LARGEST_INTEGER = 2**31 - 1  # of LSP


def subscribe(client: Client, thread: Json) -> View:
    """The thread's newest entries, and from then on its events."""
    return View(client.call("thread/subscribe", threadId=thread["id"], splitTurns=True))


def read_thread(
    client: Client,
    thread: Json,
    enough: Callable[[View], object] = lambda view: False,
    long_strings: Literal["all", "text", "none"] = "none",
) -> View:
    """The turns, newest first, until there are `enough`. Unlike a subscription, this starts no queued turn."""

    def read(start: Json) -> Json:
        abridge = long_strings != "all"
        page = client.call("thread/history", threadId=thread["id"], **start, splitTurns=True, abridge=abridge)
        if long_strings == "text":
            for item in (*page["turns"], *page["entries"]):
                _load_text(client, thread["id"], item)
        return page

    view = View({"thread": thread, **read({"beforeIndex": LARGEST_INTEGER})})
    while view.older and not enough(view):
        view.add_page(read(view.older))
    return view


def _load_text(client: Client, thread_id: str, item: Json) -> None:
    """Put the item's long strings back, but for images and sound, which a terminal only names."""
    for omitted in item.get("omitted", ()):
        *parents, name = omitted["path"]
        holder: Any = item
        for key in parents:
            holder = holder[key]
        if name not in ("data", "blob") or "mimeType" not in holder:
            wanted = {"threadId": thread_id, "id": omitted["id"]}
            first = client.call("content/read", **wanted)
            rest = (client.call("content/read", **wanted, part=part) for part in range(1, first["parts"]))
            holder[name] = "".join(part["text"] for part in (first, *rest))
