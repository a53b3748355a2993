"""Choosing an agent's mode, model and other options by what a person types."""

from typing import Any

import click

from threadhost.cli import wording
from threadhost.cli.client import Client, Refused
from threadhost.cli.output import Failure, Json, one_line


def configure(client: Client, thread: Json, mode: str | None, model: str | None, others: tuple[str, ...]) -> None:
    if not (mode or model or others):
        return
    try:
        # Only a running agent can tell what it offers today.
        thread = client.call("thread/prepare", threadId=thread["id"], wait=True)["thread"]
    except Refused as refusal:
        raise Failure(wording.problem(refusal.data | {"message": refusal.message})) from None
    agent, offered = thread["agent"], thread["options"]
    chosen: Json = {}
    if mode:
        mode = _pick(agent, "mode", mode, offered_modes(thread))
    if model:
        option: Json = next((it for it in offered if it.get("category") == "model"), {})
        value = _pick(agent, "model", model, option_values(option))
        chosen[option["id"]] = value
    for setting in others:
        name, _, typed = setting.partition("=")
        option_id = _pick(agent, "option", name, {it["id"]: it["name"] for it in offered})
        option = next(it for it in offered if it["id"] == option_id)
        chosen[option_id] = _pick(agent, option_id, typed, option_values(option))
    client.call("thread/configure", threadId=thread["id"], mode=mode, options=chosen or None)


def mode_options(thread: Json) -> list[Json]:
    """Codex and OpenCode have their plan mode among their options, and the host takes that as a mode too."""
    return [it for it in thread["options"] if it.get("category") in ("mode", "collaboration_mode")]


def offered_modes(thread: Json) -> dict[str, str]:
    modes = {it["id"]: it["name"] for it in thread["modes"]}
    return modes | {k: v for it in mode_options(thread) for k, v in option_values(it).items() if k not in modes}


def option_values(option: Json) -> dict[Any, str]:
    if option.get("type") == "boolean":
        return {True: "true", False: "false"}
    groups = [item.get("options", [item]) for item in option.get("options") or ()]
    return {item["value"]: item["name"] for group in groups for item in group}


def _pick(agent: str, noun: str, typed: str, names: dict[Any, str]) -> Any:
    """The value that has this id, or else this name in any case."""
    if typed in names:
        return typed
    for value, name in names.items():
        if typed.lower() in (str(value).lower(), name.lower()):
            return value
    choices = f"It has: {', '.join(map(str, names))}." if names else "It offers no such choice."
    raise click.UsageError(one_line(f"{agent} has no {noun} {typed!r}. {choices}", 4000))
