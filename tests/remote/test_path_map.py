"""The path map alone."""

import copy
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadhost.remote.path_map import PathMap

MAP = PathMap([("/Users/me/my app/", "/work"), ("/Users/me/my app/vendor", "/opt/vendor")])


def same_but_for_paths(folder, uri):
    """One of each shape that names a file, with text beside it that must stay."""
    prose = "/work/a.py"
    edit = {"range": {}, "newText": prose}
    return [
        {"rootUri": uri, "rootPath": folder, "workspaceFolders": [{"uri": uri, "name": prose}]},
        {"textDocument": {"uri": f"{uri}/a.py", "text": prose}, "contentChanges": [{"text": prose}]},
        {"edit": {"changes": {f"{uri}/a.py": [edit]}}},
        {"documentChanges": [{"textDocument": {"uri": f"{uri}/a.py"}, "edits": [edit]}, {"oldUri": f"{uri}/b"}]},
        {"thread": {"cwd": folder, "title": prose, "worktree": {"path": "/elsewhere", "repository": folder}}},
        {"locations": [{"path": f"{folder}/a.py", "line": 1}], "input": {"file_path": f"{folder}/a.py"}},
        {"content": [{"type": "diff", "path": f"{folder}/a.py", "oldText": prose, "newText": prose}]},
        {"arguments": {"files": [f"{folder}/a.py", "b.py"], "at": {"where": f"{uri}/a.py"}, "newText": prose}},
        {"prompt": [{"type": "text", "text": prose}, {"type": "resource_link", "uri": f"{uri}/a.py"}]},
        {"root": folder, "files": [{"path": "a.py", "diff": prose}], "query": prose},
        {"tools": [{"inputSchema": {"properties": {"path": {"default": prose}}, "path": prose}}]},
    ]


@pytest.mark.parametrize(
    ("editor", "host"),
    list(
        zip(
            same_but_for_paths("/Users/me/my app", "file:///Users/me/my%20app"),
            same_but_for_paths("/work", "file:///work"),
            strict=True,
        )
    ),
)
def test_messages_go_both_ways(editor, host):
    before = copy.deepcopy(host)
    assert MAP.to_host({"params": editor}) == {"params": host}
    assert MAP.to_editor({"params": host}) == {"params": editor}
    assert host == before


@pytest.mark.parametrize(
    ("pair", "editor", "host"),
    [
        (("/a", "/b"), "/ab/c", "/ab/c"),
        (("/a", "/b"), "a/c", "a/c"),
        (("/a", "/b"), "untitled:/a/c", "untitled:/a/c"),
        (("/a", "/b"), "file://other/a/c", "file://other/a/c"),
        (("/a", "/b"), "file:///a/c%2Bd#L3", "file:///b/c%2Bd#L3"),
        (("/a+é", "/b"), "file:///a+%c3%a9/c", "file:///b/c"),
        (("/", "/mnt"), "/c", "/mnt/c"),
        (("/", "/mnt"), "file:///c", "file:///mnt/c"),
        (("/", "/mnt"), "c", "c"),
        (("/a", "/"), "/a", "/"),
        (("/a", "/"), "file:///a", "file:///"),
        (("/a", "/"), "/a/c", "/c"),
        ((r"C:\Me\app", "/b"), r"c:\me\app\Src\c", "/b/Src/c"),
        ((r"C:\Me\app", "/b"), "C:/Me/app/c", "/b/c"),
        ((r"C:\Me\app", "/b"), "file:///c%3A/Me/app/c", "file:///b/c"),
        ((r"\\wsl$\Debian\app", "/b"), "file://wsl%24/Debian/app/c", "file:///b/c"),
    ],
)
def test_spellings(pair, editor, host):
    assert PathMap([pair]).host_path(editor) == host


def test_a_windows_editor_gets_windows_paths():
    mapped = PathMap([("C:/Me/app", "/b")]).to_editor({"path": "/b/src/c", "uri": "file:///b/src/c"})
    assert mapped == {"path": r"C:\Me\app\src\c", "uri": "file:///C:/Me/app/src/c"}


def test_the_deepest_folder_decides():
    assert MAP.host_path("/Users/me/my app/vendor/x") == "/opt/vendor/x"


def test_paths_in_a_tools_answer_reach_the_agent_as_the_hosts():
    def answer(text):
        return {"content": [{"type": "text", "text": text}, {"type": "image"}]}

    said = "/Users/me/my app/a.py:3: see (file:///Users/me/my%20app/b.py), not /Users/me/my app2 or /x/Users/me/my app"
    meant = "/work/a.py:3: see (file:///work/b.py), not /Users/me/my app2 or /x/Users/me/my app"
    assert MAP.to_host({"id": 1, "result": answer(said)})["result"] == answer(meant)
    assert MAP.to_host({"method": "threadhost/tool/result", "params": answer(said)})["params"] == answer(meant)


@pytest.mark.parametrize("pairs", [{}, ["/a=/b"], [{"editor": "/a"}], [{"editor": "a", "host": "/b"}]])
def test_a_bad_map_is_refused(pairs):
    with pytest.raises(ValueError, match="folder"):
        PathMap.from_json(pairs)


NAME = st.text("ab %#é+\\:", min_size=1, max_size=4)
PARTS = st.lists(NAME, min_size=1, max_size=3)


@given(PARTS, PARTS, PARTS)
def test_paths_and_uris_agree_and_come_back(editor, host, rest):
    def named(folder):
        path = PurePosixPath("/", *folder, *rest)
        return {"path": str(path), "uri": path.as_uri()}

    paths = PathMap([("/" + "/".join(editor), "/" + "/".join(host))])
    assert paths.to_host(named(editor)) == named(host)
    assert paths.to_editor(named(host)) == named(editor)
