"""Turns and entries as lines of styled, inert text: the same words on a terminal and in a pipe."""

import json
import shlex
from collections.abc import Iterable

from click import style

from threadhost.cli.output import Json, bold, dim, inert, one_line, tidy_path, uncoloured

DIFF_LINES, OUTPUT_LINES, PROMPT_LINES = 40, 5, 40
ASKS = style("? ", fg="yellow")
CALL_MARKS = {"completed": style("✓", fg="green"), "failed": style("✗", fg="red"), "cancelled": dim("-")}
PLAN_MARKS = {"completed": style("[x]", fg="green"), "in_progress": style("[>]", fg="cyan")}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
EARLY_STOPS = {
    "max_tokens": "The answer reached the model's length limit.",
    "max_turn_requests": "The turn reached the agent's limit on requests.",
    "refusal": "The model refused to go on.",
}


def prompt(turn: Json) -> list[str]:
    if turn["origin"] == "agent":
        return [bold(f"Turn {turn['index'] + 1}") + dim(": the agent went on by itself")]
    source = turn.get("clientName") if turn["origin"] == "editor" else None
    heading = bold(f"Turn {turn['index'] + 1}") + dim(f" from {one_line(source or turn['origin'])}")
    return [heading, *steer(turn)]


def steer(message: Json) -> list[str]:
    """What a person said, in a turn's prompt or during the turn."""
    lines = inert("\n".join(map(block_text, message["prompt"]))).strip().split("\n")
    return [style("> ", fg="cyan") + line for line in _first(lines, PROMPT_LINES)]


def subagent(call: Json) -> list[str]:
    return [style("◆ ", fg="cyan") + title(call) + dim(" (subagent)")]


def subagent_text(kind: str, text: str) -> list[str]:
    lines = _first(_lines(inert(text).strip()), PROMPT_LINES)
    return list(map(dim, lines)) if kind == "thought" else lines


def nested(lines: list[str], depth: int) -> list[str]:
    return [dim("│ ") * depth + part for line in lines for part in line.split("\n")] if depth else lines


def retry(thread: Json) -> str:
    retrying = thread["retry"]
    attempt = f", attempt {retrying['attempt']}" if "attempt" in retrying else ""
    of = f" of {retrying['maxAttempts']}" if attempt and "maxAttempts" in retrying else ""
    return one_line(f"{thread['agent']} is retrying{attempt}{of}: {retrying['reason']}")


def proposed_plan(call: Json, permission: Json) -> str | None:
    """The Markdown of a plan that the agent wants to carry out."""
    if call.get("toolKind") != "switch_mode":
        return None
    match call.get("input"):
        case {"plan": str(text)} if text.strip():
            return text
    blocks = [item.get("content") for item in permission.get("content", ()) if item.get("type") == "content"]
    return "\n\n".join(map(block_text, blocks)).strip() or None


def block_text(block: object) -> str:
    match block:
        case {"type": "text", "text": text}:
            return str(text)
        case {"uri": str(uri)} | {"resource": {"uri": str(uri)}}:
            return f"[{uri}]"
        case {"mimeType": kind} | {"type": kind}:
            return f"[{kind}]"
    return ""


def title(entry: Json) -> str:
    """Often a whole script, whose lines must not read as one command."""
    return one_line((entry.get("title") or entry.get("message", "")).strip().replace("\n", " ↵ "))


def tool_call(call: Json, folder: str, with_diffs: bool = True) -> list[str]:
    status = call["status"]
    suffix = "" if status == "completed" else dim(f" ({one_line(status)})")
    details = _first(diffs(call, folder), DIFF_LINES) if with_diffs else []
    if status == "failed" or call.get("toolKind") == "execute":
        details += map(dim, _last(call_output(call), OUTPUT_LINES))
    return [f"{CALL_MARKS.get(status, '…')} {title(call)}{suffix}", *_indented(details)]


def approval(permission: Json, call: Json, folder: str) -> list[str]:
    """All that a person is asked to allow. Nothing is cut, since the part that was cut might be the harmful one."""
    first, *more = inert(permission["title"]).split("\n")
    changes = diffs(permission, folder)
    details = changes or _arguments(call.get("input"), permission["title"])
    return [ASKS + bold(first), *_indented([*more, *details, *map(dim, call_output(permission))])]


def question(entry: Json) -> list[str]:
    link = [f"  Open this page: {one_line(entry['url'], 8000)}"] if entry.get("url") else []
    return [ASKS + bold(inert(entry["message"])), *link]


def asked(entry: Json) -> list[str]:
    """An approval or a question, for someone who is not the one to answer it."""
    if entry["status"] == "pending":
        outcome = "waiting for an answer in an editor or in `threadhost watch`"
    else:
        names = {option["optionId"]: option.get("name") for option in entry.get("options", ())}
        outcome = names.get(entry.get("optionId")) or entry.get("action") or entry["status"]
    reason = f": {one_line(entry['reason'], 1000)}" if entry.get("reason") else ""
    saved = ", and saved as a rule" * bool(entry.get("rulesSaved"))
    return [ASKS + title(entry) + dim(f" ({one_line(str(outcome))}{saved}{reason})")]


def plan(items: list[Json], before: list[Json]) -> list[str]:
    """The whole plan at first, and then only the steps that changed."""
    steps = [item for item in items if item not in before]
    lines = [f"{PLAN_MARKS.get(str(it.get('status')), '[ ]')} {one_line(str(it.get('content')))}" for it in steps]
    return [bold("Plan"), *_indented(lines)] if lines else []


def notice(text: str) -> list[str]:
    return [style("! ", fg="yellow") + inert(text)]


def ending(turn: Json) -> list[str]:
    """Nothing for a turn that simply completed."""
    if error := turn.get("error"):
        return [
            style(f"The turn {'failed' if turn['status'] == 'failed' else 'was cut short'}: ", fg="red")
            + problem(error)
        ]
    if turn["status"] != "completed":
        return [dim(f"The turn was {one_line(turn['status'])}.")]
    return notice(EARLY_STOPS[turn["stopReason"]]) if turn.get("stopReason") in EARLY_STOPS else []


def detail(turn: Json) -> list[str]:
    """The raw output behind a failure."""
    return _indented(map(dim, _lines(uncoloured(turn.get("error", {}).get("detail", "")))))


def problem(error: Json) -> str:
    login = shlex.join(error.get("login") or ())
    return uncoloured(error["message"] + ("" if login in error["message"] else f"\nTo log in, run: {login}"))


def diffs(entry: Json, folder: str) -> list[str]:
    lines = []
    for item in entry.get("content", ()):
        if item.get("type") == "diff":
            from threadhost.model.line_diff import hunk_lines

            old, new = (_lines(inert(str(item.get(side) or ""))) for side in ("oldText", "newText"))
            changed = list(hunk_lines(old, new, context=2))[1:]
            # Agents often send a fragment of the file, so the line numbers in a hunk's header would mislead.
            lines += [dim(tidy_path(str(item.get("path")), folder))]
            lines += [dim("…") if line.startswith("@@") else diff_line(line) for line in changed]
    return lines


def diff_line(line: str) -> str:
    return style(line, fg=DIFF_COLOURS[line[0]]) if line[:1] in DIFF_COLOURS else line


def _arguments(arguments: object, title: str) -> list[str]:
    fields = arguments.items() if isinstance(arguments, dict) else [("input", arguments)] if arguments else []
    texts = [(name, it if isinstance(it, str) else json.dumps(it, ensure_ascii=False)) for name, it in fields]
    return _lines(inert("\n".join(f"{name}: {text}" for name, text in texts if text != title.strip("`"))))


def call_output(entry: Json) -> list[str]:
    blocks = [item.get("content") or {} for item in entry.get("content", ()) if item.get("type") == "content"]
    lines = _lines(uncoloured("\n".join(map(block_text, blocks))))
    return [line for line in lines if not line.startswith("```")]  # adapters wrap output in a Markdown fence


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _first(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most + 1 else [*lines[:most], dim(f"… {len(lines) - most} more lines")]


def _last(lines: list[str], most: int) -> list[str]:
    kept = lines if len(lines) <= most + 1 else [f"… {len(lines) - most} earlier lines", *lines[-most:]]
    return [line if len(line) <= 400 else line[:400] + "…" for line in kept]


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]
