"""Which folders hold which paths."""

import pytest

from threadhost.paths import folders_overlap, is_within


@pytest.mark.parametrize(
    ("path", "folder", "within", "overlapping"),
    [
        ("/work/app", "/work/app", True, True),
        ("/work/app", "/work/app/", True, True),
        ("/work/app/src", "/work/app", True, True),
        ("/work/app", "/", True, True),
        ("/", "/", True, True),
        ("/work", "/work/app", False, True),
        ("/work/app2", "/work/app", False, False),
    ],
)
def test_folders_are_compared_by_whole_names(path, folder, within, overlapping):
    assert is_within(path, folder) == within
    assert folders_overlap(path, folder) == folders_overlap(folder, path) == overlapping
