"""What `threadhost status` shows."""

import asyncio
import os

from threadhost import __version__, paths
from threadhost.api import Api, Client
from threadhost.jsonvalues import Json


def host_status(api: Api, asker: Client | None = None) -> Json:
    """The `asker` is not counted among the clients."""
    status = {
        "pid": os.getpid(),
        "version": __version__,
        "startedAt": round(api.started_at, 3),
        "home": str(api.state_dir),
        "log": str(api.state_dir / paths.LOG_NAME),
        "threads": api.reader.count(),
        "running": len(api.threads.busy),
        "agents": api.agents.running,
        "clients": sum(client is not asker for client in api.clients.all),
        "tasks": len(asyncio.all_tasks()),
    }
    extras = {name: value for name, read in api.status.items() if (value := read()) is not None}
    return status | extras | ({"warnings": api.warnings} if api.warnings else {})
