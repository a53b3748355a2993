"""Watching folders for a follower."""

import asyncio
import contextlib
import shutil

import pytest

from threadhost.features.transcripts.watching import ChangeSignal, Watcher
from threadhost.tasks import open_tasks


@pytest.fixture
async def watcher():
    """pytest-asyncio sets up and tears down in two tasks, and a task group must be entered and left in one."""
    made, done = asyncio.get_running_loop().create_future(), asyncio.Event()

    async def own():
        async with open_tasks() as tasks:
            made.set_result(Watcher(tasks))
            await done.wait()

    owner = asyncio.create_task(own())
    yield await made
    done.set()
    await owner


async def rings(signal):
    await asyncio.wait_for(signal.changed.wait(), 60)
    signal.changed.clear()


async def test_no_change_after_the_first_ring_is_missed_and_a_watch_outlives_its_first_user(watcher, tmp_path):
    first, second = ChangeSignal(), ChangeSignal()
    with watcher.watch(tmp_path, second):
        await rings(second)
        with watcher.watch(tmp_path, first):
            await rings(first)
        (tmp_path / "new").touch()
        await rings(second)
    assert (first.changed.is_set(), second.error) == (False, None)


async def test_more_folders_are_watched_than_a_pool_has_threads(watcher, tmp_path):
    with contextlib.ExitStack() as watches:
        for number in range(41):
            (folder := tmp_path / str(number)).mkdir()
            watches.enter_context(watcher.watch(folder, signal := ChangeSignal()))
            await rings(signal)
        (folder / "new").touch()
        await rings(signal)
    assert signal.error is None


async def test_a_folder_that_cannot_be_watched_is_reported(watcher, tmp_path):
    with watcher.watch(tmp_path / "missing", signal := ChangeSignal()):
        await rings(signal)
    assert str(tmp_path / "missing") in signal.error


async def test_a_folder_that_is_removed_is_reported(watcher, tmp_path):
    (folder := tmp_path / "folder").mkdir()
    with watcher.watch(folder, signal := ChangeSignal()):
        await rings(signal)
        shutil.rmtree(folder)
        await rings(signal)
    assert "it was removed" in signal.error
