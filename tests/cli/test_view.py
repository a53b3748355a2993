import json
from pathlib import Path

import pytest

from threadhost.cli.view import View

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures" / "fold").glob("*.json"))
assert FIXTURES


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_the_fold_matches_the_shared_fixture(path):
    case = json.loads(path.read_text())
    view = View(case["start"])
    for step in case["steps"]:
        if step["type"] == "events":
            view.apply(step["batch"])
        elif step["type"] == "history":
            view.add_page(step["reply"])
        elif "afterSeq" in step:
            view.catch_up(step["reply"])
        else:
            view = View(step["reply"])
    assert view.snapshot() == case["expected"]
