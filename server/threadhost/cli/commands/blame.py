"""Which turn wrote each line of a file."""

import os

import click

from threadhost.cli.client import Client
from threadhost.cli.lookup import json_option
from threadhost.cli.output import Json, ago, bold, dim, inert, note, one_line, say, say_json, short
from threadhost.cli.places import Lines, file_or_lines


@click.command()
@click.argument("place", metavar="FILE[:LINE]", type=file_or_lines)
@json_option
def blame(place: Lines, as_json: bool) -> None:
    """Name the turn that wrote each line of a file.

    Lines that no turn wrote are left out. FILE:FIRST-LAST asks about a range.
    """
    spans = Client().call("file/blame", path=os.path.abspath(place.path))["spans"]
    if place.first and place.last:
        spans = [span for span in spans if span["line"] <= place.last and place.first <= span["endLine"]]
    if as_json:
        say_json({"spans": spans})
    elif not spans:
        note(f"No turn wrote {'those lines' if place.first else 'any line'} of {one_line(place.path, 1000)}.")
    elif place.first:
        say("\n\n".join(map(_in_full, spans)))
    else:
        width = max(len(_lines(span)) for span in spans)
        for span in spans:
            say(f"{_lines(span):>{width}}  {_turn(span)}  {one_line(span['prompt'], 60)}")


def _lines(span: Json) -> str:
    return f"{span['line']}" if span["line"] == span["endLine"] else f"{span['line']}-{span['endLine']}"


def _turn(span: Json) -> str:
    when = dim(f"{one_line(span['agent'])}, {ago(span['at'])}")
    return f"{short(span['threadId'])} turn {span['turnIndex'] + 1}  {when}"


def _in_full(span: Json) -> str:
    prompt = [f"  {line}" for line in inert(span["prompt"]).splitlines()]
    command = dim(f"threadhost show {short(span['threadId'])} --turn {span['turnIndex'] + 1}")
    return "\n".join([f"{_lines(span)}  {_turn(span)}  {bold(one_line(span['title']))}", *prompt, command])
