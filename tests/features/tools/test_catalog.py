import json
from pathlib import Path

import jsonschema
import pytest

from threadhost.errors import HostError
from threadhost.features.tools.catalog import MAX_TOOLS, read_tools

DOCS = Path(__file__).parents[3] / "docs"
GOOD = {"name": "peek", "description": "Looks", "inputSchema": {"type": "object"}}


def test_the_standard_tools_are_valid_and_documented():
    tools = read_tools(json.loads((DOCS / "standard-tools.json").read_text())["tools"])
    assert [name for name, tool in tools.items() if not tool.read_only] == ["rename", "format"]
    for tool in tools.values():
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert f"| `{tool.name}` |" in (DOCS / "tools.md").read_text()


def test_a_tool_has_side_effects_unless_it_says_otherwise():
    assert not read_tools([GOOD])["peek"].read_only


@pytest.mark.parametrize(
    ("tools", "said"),
    [
        ([GOOD | {"name": "two words"}], "'two words': a name is"),
        ([GOOD | {"name": "x" * 49}], "a name is"),
        ([GOOD, GOOD], "'peek': it is listed twice"),
        ([GOOD, {"description": "", "inputSchema": {}}], "number 2: name"),
        ([GOOD | {"readOnly": "yes"}], "'peek': readOnly"),
        ([GOOD | {"inputSchema": []}], "'peek': inputSchema"),
        ([GOOD | {"inputSchema": {"type": "string"}}], "'peek': inputSchema.type"),
        ([GOOD | {"inputSchema": {"type": "object", "properties": []}}], "'peek': inputSchema.properties"),
        ([GOOD | {"inputSchema": {"type": "object", "required": "path"}}], "'peek': inputSchema.required"),
        ([GOOD] * (MAX_TOOLS + 1), "at most"),
    ],
)
def test_an_invalid_definition_is_refused_by_name(tools, said):
    with pytest.raises(HostError, match=said):
        read_tools(tools)


def test_a_refused_set_leaves_the_earlier_one(host, editor):
    editor.offer_tools()
    assert "'a b'" in editor.error("threadhost/tools/set", {"tools": [GOOD | {"name": "a b"}]})["message"]
    editor.play(editor.create(), ["invoke", "c1", "peek", {}])
    assert len(editor.runs) == 1
