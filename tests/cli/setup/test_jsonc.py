import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadhost.cli.setup import jsonc


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}", '{\n  "a": {\n    "b": [1]\n  }\n}'),
        ('{\n    "x": 1 // why\n}\n', '{\n    "x": 1, // why\n    "a": {\n        "b": [1]\n    }\n}\n'),
        ('\ufeff{\r\n\t"x": 1,\r\n}', '\ufeff{\r\n\t"x": 1,\r\n\t"a": {\r\n\t\t"b": [1]\r\n\t},\r\n}'),
        (
            '{\n  "a": {\n    "u": "http://x/*"\n    // "b": 0\n  }\n}',
            '{\n  "a": {\n    "u": "http://x/*",\n    "b": [1]\n    // "b": 0\n  }\n}',
        ),
    ],
)
def test_a_key_is_added_in_the_files_own_style_and_removed_without_a_trace(before, after):
    assert jsonc.put(before, ["a", "b"], [1]) == after
    assert jsonc.remove(after, ["a", "b"]) == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "a": {\n    "b": 1\n  }\n}\n'),
        ("// only this", '// only this\n{\n  "a": {\n    "b": 1\n  }\n}\n'),
        ('{"a": {"b": /* c */ 0 /* d */}}', '{"a": {"b": /* c */ 1 /* d */}}'),
        ('{"a": {"b": 5}, "a": {"b": 0}}', '{"a": {"b": 5}, "a": {"b": 1}}'),
        ('{"a": null}', '{"a": {\n  "b": 1\n}}'),
    ],
)
def test_a_value_is_set_where_the_editor_reads_it(before, after):
    assert jsonc.put(before, ["a", "b"], 1) == after


def test_an_object_that_holds_a_comment_is_not_removed():
    assert jsonc.remove('{"a": { /* mine */ "b": 1}}', ["a", "b"]) == '{"a": { /* mine */ }}'


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{\n"x": 1\n"y": 2}', "line 3: expected a comma or }"),
        ('{"x": 1', "found the end of the file"),
        ("{x: 1}", "double quotes"),
        ('{"x" 1}', "a colon"),
        ('{"x": tru}', "found 'tru}'"),
        ("{} {}", "expected the end of the file"),
        ("{} /* open", "expected the end of the file"),
        ("[]", "expected an object"),
        ('{\n"a": []}', "line 2: expected an object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_broken_text_is_refused_with_its_place(text, complaint):
    with pytest.raises(ValueError, match=re.escape(complaint)):
        jsonc.put(text, ["a", "b"], 1)


KEYS = st.sampled_from("abc")
LEAVES = st.integers(0, 9) | st.sampled_from(["//", "/*", '"},', "é"])
OBJECTS = st.dictionaries(KEYS, st.dictionaries(KEYS, LEAVES | st.lists(LEAVES, max_size=2), min_size=1))


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(OBJECTS, KEYS, KEYS, st.randoms(use_true_random=False))
def test_edits_agree_with_a_dict_and_keep_the_comments(value, outer, inner, random):
    tokens = re.findall(r'"(?:[^"\\]|\\.)*"|\S', json.dumps(value))
    gaps = ["", " ", "\n", "\r\n  ", '/* NOTE ",} */', "// NOTE {,\n"]
    text = ""
    for previous, token in zip(["{", *tokens], tokens, strict=False):
        trailing = token in "}]" and previous not in "{[" and random.random() < 0.5
        text += random.choice(gaps) + "," * trailing + token
    assert jsonc.get(text, []) == value
    own_comments = text.count("NOTE") * (inner not in value.get(outer, {}))

    text = jsonc.put(text, [outer, inner], "new")
    value.setdefault(outer, {})[inner] = "new"
    assert jsonc.get(text, []) == value
    assert text.count("NOTE") >= own_comments

    text = jsonc.remove(text, [outer, inner])
    del value[outer][inner]
    assert {key: it for key, it in jsonc.get(text, []).items() if it} == {key: it for key, it in value.items() if it}
    assert text.count("NOTE") >= own_comments
