import json
from pathlib import Path

import jsonschema
import pytest

from threadhost.frontends.lsp.schema import schema

DOCS = Path(__file__).parents[3] / "docs"


def validate(method, part, value):
    jsonschema.validate(value, schema()["methods"][f"threadhost/{method}"][part] | {"$defs": schema()["$defs"]})


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "protocol.schema.json").read_text())
    assert published == schema(), "run: python -m threadhost.frontends.lsp.schema > docs/protocol.schema.json"


def test_the_protocol_page_names_every_method():
    page = (DOCS / "protocol.md").read_text()
    assert [name for name in schema()["methods"] if f"`{name.removeprefix('threadhost/')}`" not in page] == []


def test_the_schema_describes_what_is_really_sent(editor):
    view = editor.create()
    call = ["update", "tool_call", {"toolCallId": "a", "title": "run"}]
    editor.start(view, ["say", "a"], ["update", "plan", {"entries": []}], call, ["ask", "a"])
    view.asking()
    page = editor.ask("thread/subscribe", view)
    validate("thread/subscribe", "result", page)
    del page["entries"][0]["text"]
    with pytest.raises(jsonschema.ValidationError):
        validate("thread/subscribe", "result", page)
