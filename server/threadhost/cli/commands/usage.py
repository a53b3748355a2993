"""What the agents have used, by day."""

import datetime
import os

import click

from threadhost.cli import summaries
from threadhost.cli.client import Client
from threadhost.cli.lookup import json_option
from threadhost.cli.output import Json, count, dim, note, one_line, say, say_json, table


@click.command()
@click.option("--days", type=click.IntRange(1, 10_000), default=7, metavar="N", help="Today and the days before (7).")
@click.option("--here", is_flag=True, help="Only in this folder and those below it.")
@json_option
def usage(days: int, here: bool, as_json: bool) -> None:
    """Total the tokens and cost of all threads, by day and agent."""
    first_day = datetime.datetime.combine(datetime.date.today() - datetime.timedelta(days - 1), datetime.time())
    totals = Client().call("usage/totals", cwd=os.getcwd() if here else None, since=first_day.timestamp())["totals"]
    if as_json:
        say_json({"totals": totals})
    elif not totals:
        note(f"No turn has run in the last {count(days, 'day')}.")
    else:
        rows = [[total["day"], total["agent"], *_figures([total])] for total in totals]
        rows.append(["Total", "", *_figures(totals)])
        say("\n".join(table(["DAY", "AGENT", "TURNS", "INPUT", "CACHED", "OUTPUT", "COST"], rows)))
        if silent := dict.fromkeys(total["agent"] for total in totals if "cost" not in total):
            note(dim(f"The total lacks what has no reported cost: turns of {one_line(', '.join(silent))}."))


def _figures(totals: list[Json]) -> list[str]:
    tokens = [sum(total[key] for total in totals) for key in ("inputTokens", "cachedTokens", "outputTokens")]
    cost = summaries.total_cost(total.get("cost") for total in totals)
    return [str(sum(total["turns"] for total in totals)), *map(summaries.rounded, tokens), cost]
