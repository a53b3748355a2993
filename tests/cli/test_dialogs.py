import click
import pytest

from threadhost.cli import wording
from threadhost.cli.live import dialogs
from threadhost.codec import WIRE
from threadhost.model.forms import check_answer, fields_of

OPTIONS = [
    {"optionId": "always", "name": "Always", "kind": "allow_always"},
    {"optionId": "once", "name": "Allow", "kind": "allow_once"},
    {"optionId": "no", "name": "Reject", "kind": "reject_once"},
]


def talk(dialog, entry, lines):
    """The response, and all that was shown. Every line must be used."""
    left, shown = list(lines), []

    def ask(text):
        shown.append(click.unstyle(text))
        return left.pop(0)

    response = dialog(entry, ask)
    assert left == []
    return response, "".join(shown)


def form(field, required=True):
    schema = {"properties": {"it": field}, "required": ["it"] * required}
    return {"message": "Well?", "requestedSchema": schema, "fields": [WIRE.dump(it) for it in fields_of(schema)]}


def question(entry, ask):
    """The dialog, with the host's part played by its own rules: the result is what the agent would get."""
    schema = entry.get("requestedSchema", {})
    response = dialogs.question(entry, ask, lambda content: check_answer(schema, content)[1], ask)
    if "content" in response:
        response["content"] = check_answer(schema, response["content"])[0]
    return response


@pytest.mark.parametrize(
    ("lines", "chosen"),
    [(["y"], "once"), (["1"], "always"), (["NO"], "no"), (["", "4", "yess", "2"], "once")],
)
def test_an_approval_takes_only_a_clear_answer(lines, chosen):
    assert talk(dialogs.permission, {"options": OPTIONS}, lines)[0] == {"optionId": chosen}


TITLED = [{"const": "a", "title": "Apple"}, {"const": "b", "title": "Birch"}]


@pytest.mark.parametrize(
    ("field", "lines", "value", "complaint"),
    [
        ({"type": "string"}, ["", "text"], "text", "needs an answer"),
        ({"type": "string", "maxLength": 2}, ["long", "ok"], "ok", "at most 2"),
        ({"type": "string", "default": "d"}, [""], "d", "Enter for d"),
        ({"type": "string", "enum": ["x", "y"]}, ["3", "2"], "y", "from 1 to 2"),
        ({"type": "string", "oneOf": TITLED}, ["birch"], "b", "Apple"),
        ({"type": "boolean"}, ["maybe", "n"], False, "y or n"),
        ({"type": "integer", "minimum": 0}, ["1.5", "-1", "0"], 0, "at least 0"),
        ({"type": "number"}, ["nan", "inf", "2.5"], 2.5, "not a number"),
        ({"type": "array", "items": {"anyOf": TITLED}, "minItems": 2}, ["1, 1", "2,1"], ["b", "a"], "at least 2"),
    ],
)
def test_a_field_is_asked_until_its_answer_fits(field, lines, value, complaint):
    response, shown = talk(question, form(field), lines)
    assert response == {"action": "accept", "content": {"it": value}}
    assert complaint in shown


def test_an_optional_field_can_stay_empty_and_a_form_can_be_declined():
    assert talk(question, form({"type": "string"}, required=False), [""])[0]["content"] == {}
    assert talk(question, form({"type": "string"}), ["/skip"])[0] == {"action": "decline"}


def test_a_question_with_a_link_shows_it():
    entry = {"message": "Log in\x1b[2J", "url": "https://example.com/a"}
    assert talk(question, entry, ["y"])[0] == {"action": "accept"}
    shown = "\n".join(wording.question(entry))
    assert "https://example.com/a" in shown
    assert "Log in␛[2J" in shown
