"""Queries across all threads that no index serves. They run in a worker, on a connection of their own."""

import asyncio
import contextlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from threadhost.errors import HostError
from threadhost.model.content import Cost
from threadhost.model.private import DRAFT
from threadhost.store.database import connect_read_only

_IN_FOLDER = "(instr(cwd || '/', ?1) = 1 OR instr(home || '/', ?1) = 1)"
_BY_ATTENTION = f"""
    SELECT rank, updated_at, id FROM (
        SELECT id, updated_at, CASE json_extract(CAST(data AS TEXT), '$.attention')
            WHEN 'waiting' THEN 4 WHEN 'failed' THEN 3 WHEN 'completed' THEN 2 ELSE busy END AS rank
        FROM threads WHERE {_IN_FOLDER}
            AND NOT EXISTS (SELECT 1 FROM memos WHERE thread = threads.id AND key = '{DRAFT.name}')
    ) WHERE (rank, updated_at, id) < (?2, ?3, ?4) ORDER BY rank DESC, updated_at DESC, id DESC LIMIT ?5
"""
# A fork copies turns, so each counts only in the oldest thread that has it.
_TOTALS = f"""
    WITH owners AS (
        SELECT id, json_extract(CAST(data AS TEXT), '$.agent') AS agent,
            json_extract(CAST(data AS TEXT), '$.createdAt') AS created FROM threads WHERE {_IN_FOLDER}
        LIMIT -1  -- keeps SQLite from parsing a thread again for each of its turns
    ), spent AS (
        SELECT agent, min(created), json_extract(CAST(data AS TEXT), '$.startedAt') AS started,
            json_extract(CAST(data AS TEXT), '$.usage') AS usage, json_extract(CAST(data AS TEXT), '$.cost') AS cost
        FROM owners JOIN turns ON turns.thread = owners.id WHERE started >= ?2 GROUP BY turns.id, started
    )
    SELECT date(started, 'unixepoch', 'localtime') AS day, agent, json_extract(cost, '$.currency') AS currency,
        count(*), total(json_extract(usage, '$.inputTokens')), total(json_extract(usage, '$.outputTokens')),
        total(json_extract(usage, '$.cachedReadTokens')) + total(json_extract(usage, '$.cachedWriteTokens')),
        total(json_extract(cost, '$.amount'))
    FROM spent GROUP BY day, agent, currency ORDER BY day, agent, currency
"""


@frozen(kw_only=True)
class UsageTotal:
    """What one agent used on one day, by the host's time zone."""

    day: str
    agent: str
    turns: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost: Cost | None = None


async def ids_by_attention(
    path: Path, folder: str | None, cursor: str | None, limit: int
) -> tuple[list[str], str | None]:
    """Waiting, failed, completed, running and then the rest, each newest first; and the next page's cursor."""
    try:
        rank, moment, thread_id = (cursor or "9/inf/").split("/", 2)
        after = (int(rank[:1]), float(moment), thread_id)
    except ValueError:
        raise HostError("invalidParams", f"cursor {cursor!r} did not come from this kind of thread/list") from None
    rows = await _query(path, _BY_ATTENTION, (_prefix(folder), *after, limit + 1))
    return [row[2] for row in rows[:limit]], "/".join(map(str, rows[limit - 1])) if len(rows) > limit else None


async def project_folders(path: Path) -> list[str]:
    """The folders that have threads, the last used first. A worktree counts as the folder that it came from."""
    rows = await _query(path, "SELECT home FROM threads GROUP BY home ORDER BY max(updated_at) DESC", ())
    return [row[0] for row in rows]


async def usage_totals(path: Path, folder: str | None, since: float) -> list[UsageTotal]:
    totals: list[UsageTotal] = []
    for day, agent, currency, *counts, amount in await _query(path, _TOTALS, (_prefix(folder), since)):
        if totals and (last := totals[-1]).cost is None and (last.day, last.agent) == (day, agent):
            totals.pop()  # that day's turns with no cost join those with one
            before = (last.turns, last.input_tokens, last.output_tokens, last.cached_tokens)
            counts = [one + other for one, other in zip(counts, before, strict=True)]
        names = ("turns", "input_tokens", "output_tokens", "cached_tokens")
        cost: Cost | None = {"amount": round(amount, 6), "currency": currency} if currency else None
        totals.append(UsageTotal(day=day, agent=agent, cost=cost, **dict(zip(names, map(int, counts), strict=True))))
    return totals


def _prefix(folder: str | None) -> str:
    return folder.rstrip("/") + "/" if folder else ""


async def _query(path: Path, sql: str, parameters: Sequence[Any]) -> list[Any]:
    def work() -> list[Any]:
        with contextlib.closing(connect_read_only(path)) as connection:
            return connection.execute(sql, parameters).fetchall()

    try:
        return await asyncio.to_thread(work)
    except sqlite3.Error as error:
        raise HostError("storeFailed", f"Cannot read {path}: {error}") from None
