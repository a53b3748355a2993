import click
import pytest

from threadhost.cli.settings import configure

MODELS = [{"group": "big", "name": "Big", "options": [{"value": "opus-9", "name": "Opus"}]}]
OPTIONS = [
    {"id": "llm", "name": "Model", "category": "model", "type": "select", "options": MODELS},
    {"id": "fast", "name": "Fast mode", "type": "boolean"},
]
THREAD = {"id": "t", "agent": "mine", "modes": [], "options": OPTIONS}


class Recorder:
    def call(self, method, **params):
        self.last = method, params
        return {"thread": THREAD}


def test_a_model_is_found_by_name_inside_a_group_and_a_switch_becomes_a_boolean():
    configure(client := Recorder(), THREAD, None, "opus", ("fast=false",))
    method, params = client.last
    assert (method, params["options"]) == ("thread/configure", {"llm": "opus-9", "fast": False})


@pytest.mark.parametrize(
    ("model", "others", "choices"),
    [("tiny", (), "opus-9"), (None, ("slow=1",), "llm, fast"), (None, ("fast",), "True")],
)
def test_a_wrong_choice_lists_the_right_ones(model, others, choices):
    with pytest.raises(click.UsageError, match=f"It has: {choices}"):
        configure(Recorder(), THREAD, None, model, others)
