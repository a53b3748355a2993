"""The use cases: the only way from a frontend to a thread. Frontends hold ids, and get values that are committed."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from attrs import define, field

from threadhost.api.agents import AgentsApi
from threadhost.api.clients import Client, ClientsApi
from threadhost.api.comments import CommentsApi
from threadhost.api.forks import ForksApi
from threadhost.api.interruptions import InterruptionsApi
from threadhost.api.jobs import JobsApi
from threadhost.api.limits import LimitsApi
from threadhost.api.overview import OverviewApi
from threadhost.api.review import ReviewApi
from threadhost.api.rules import RulesApi
from threadhost.api.sessions import SessionsApi
from threadhost.api.steering import SteeringApi
from threadhost.api.storage import StorageApi
from threadhost.api.threads import ThreadsApi
from threadhost.api.tools import ToolsApi
from threadhost.api.turns import TurnsApi
from threadhost.api.worktrees import WorktreesApi
from threadhost.features.workspace.documents import Buffers, Document
from threadhost.features.workspace.text import split_lines
from threadhost.store.reading import PAGE, Reader

__all__ = ["PAGE", "Api", "Client", "Document", "Reader", "split_lines"]


@define(kw_only=True)
class Api:
    """All that a frontend is given. `reader` reads what is committed, and `buffers` holds the editors' documents.

    Each function in `status` gives one field of `threadhost status`. New clients are shown the `warnings`.
    """

    state_dir: Path
    reader: Reader
    buffers: Buffers
    agents: AgentsApi
    clients: ClientsApi
    threads: ThreadsApi
    turns: TurnsApi
    steering: SteeringApi
    jobs: JobsApi
    limits: LimitsApi
    interruptions: InterruptionsApi
    forks: ForksApi
    review: ReviewApi
    comments: CommentsApi
    worktrees: WorktreesApi
    overview: OverviewApi
    rules: RulesApi
    sessions: SessionsApi
    storage: StorageApi
    tools: ToolsApi
    status: dict[str, Callable[[], Any]] = field(factory=dict)
    warnings: list[str] = field(factory=list)
    started_at: float = field(factory=time.time)
