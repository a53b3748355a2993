"""`/mode`, `/model` and `/option`."""

from typing import Any

import anyio

from threadhost.cli import settings
from threadhost.cli.chat.chat import Chat
from threadhost.cli.chat.connection import WorkerClient
from threadhost.cli.chat.menu import Choice
from threadhost.cli.chat.status import current_modes, option_of
from threadhost.cli.chat.wrapping import clip
from threadhost.cli.output import Failure, Json, dim, one_line
from threadhost.cli.settings import option_values


async def mode(chat: Chat, typed: str) -> None:
    if typed:
        await _configure(chat, typed, None, ())
        return
    thread = await _prepared(chat)
    offered = {value: {"name": name} for value, name in settings.offered_modes(thread).items()}
    offered |= {it["id"]: it for it in thread["modes"]}
    if chosen := await _pick(chat, "mode", offered, next(reversed(current_modes(thread)), None)):
        await chat.session.call("thread/configure", mode=chosen[0])


async def model(chat: Chat, typed: str) -> None:
    if typed:
        await _configure(chat, None, typed, ())
    else:
        await _pick_value(chat, "model", option_of(await _prepared(chat), "model") or {})


async def option(chat: Chat, typed: str) -> None:
    if typed:
        await _configure(chat, None, None, (typed,))
        return
    options = {it["id"]: it for it in (await _prepared(chat))["options"]}
    if chosen := await _pick(chat, "setting", options, None):
        await _pick_value(chat, one_line(options[chosen[0]]["name"]).lower(), options[chosen[0]])


async def _prepared(chat: Chat) -> Json:
    """The thread, once its agent has said what it offers."""
    thread = chat.session.thread
    return (
        thread
        if thread["modes"] or thread["options"]
        else (await chat.session.call("thread/prepare", wait=True))["thread"]
    )


async def _pick_value(chat: Chat, noun: str, option: Json) -> None:
    values = {value: {"name": name} for value, name in option_values(option).items()}
    if chosen := await _pick(chat, noun, values, option.get("currentValue")):
        await chat.session.call("thread/configure", options={option["id"]: chosen[0]})


async def _pick(chat: Chat, noun: str, offered: dict[Any, Json], current: object) -> tuple[Any] | None:
    """In a tuple, since a value may be false."""
    if not offered:
        raise Failure(f"{chat.session.thread['agent']} offers no choice of {noun}.")
    choices = []
    for value, item in offered.items():
        name = one_line(item["name"]) + " (now)" * (value == current)
        room = chat.terminal.size.columns - len(name) - 9
        about = dim(f" · {clip(one_line(item['description']), room)}") if item.get("description") and room > 9 else ""
        choices.append(Choice((value,), name + about))
    chosen: tuple[Any] | None = await chat.prompt.choose(noun.capitalize(), choices, selected=(current,))
    return chosen


async def _configure(chat: Chat, mode: str | None, model: str | None, others: tuple[str, ...]) -> None:
    """As the flags of `run` do it."""
    client, thread = WorkerClient(chat.session.connection), chat.session.thread
    await anyio.to_thread.run_sync(settings.configure, client, thread, mode, model, others, abandon_on_cancel=True)
