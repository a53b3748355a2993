"""One run of the user's command."""

import json
import os
import tempfile
from pathlib import Path

import anyio

from threadhost.config.notify import NotifyConfig
from threadhost.errors import HostError
from threadhost.jsonvalues import Json
from threadhost.platform.process import Process


async def run_command(config: NotifyConfig, notification: Json) -> str | None:
    """Give the command one line of JSON, and wait for it. Returns what went wrong, if anything did."""
    try:
        with tempfile.TemporaryDirectory(prefix="threadhost-notify-") as registry:
            return await _run(config, notification, Path(registry))
    except HostError as error:
        return error.message


async def _run(config: NotifyConfig, notification: Json, registry: Path) -> str | None:
    assert config.command
    program, *arguments = config.command
    command, env = [os.path.expanduser(program), *arguments], {**os.environ, **config.env}
    process = await Process.spawn(command, os.path.expanduser("~"), env, registry)
    try:
        # A webhook's address is a key, and curl quotes it in its errors.
        process.keep_secret([*config.env.values(), *(word for word in arguments if "://" in word)])
        process.divert_output(lambda _: None)
        process.stream.write(json.dumps(notification).encode() + b"\n")
        process.stream.close()
        with anyio.move_on_after(config.timeout) as waiting:
            await process.exited.wait()
    finally:
        await process.end(gently=False)
    if waiting.cancelled_caught:
        return f"{program} was still running after {config.timeout:g} s, and was killed."
    return f"{program} {process.describe_exit()}" if process.status else None
