"""An agent's process on the host's own event loop, however its start or its end goes."""

import asyncio
import gc
import os

import psutil
import pytest
import uvloop

from threadhost.platform import process
from threadhost.platform.process import Process


def spawn(registry):
    return Process.spawn(["cat"], "/", {"PATH": os.environ["PATH"]}, registry)


async def settled_descriptors(registry):
    """uvloop opens some of its own at the first process."""
    await (await spawn(registry)).end(gently=True)
    gc.collect()
    return psutil.Process().num_fds()


@pytest.mark.parametrize("passes", range(1, 9))
def test_a_start_cancelled_at_any_step_leaves_no_record_and_no_descriptor(tmp_path, passes):
    async def scenario():
        before = await settled_descriptors(tmp_path)
        start = asyncio.create_task(spawn(tmp_path))
        for _ in range(passes):
            await asyncio.sleep(0)
        start.cancel()
        await asyncio.wait([start])
        if not start.cancelled():
            await start.result().end(gently=False)
        assert list(tmp_path.iterdir()) == []
        async with asyncio.timeout(60):
            while psutil.Process().num_fds() > before:
                await asyncio.sleep(0)

    uvloop.run(scenario())


def test_a_file_opened_under_the_number_of_a_pipe_just_closed_stays_open(tmp_path):
    reused = []

    class Overtaken:
        """uvloop calls `close` just after it has closed the descriptor, and another thread gets in between."""

        def __init__(self, pipe):
            self.fileno, self.pipe = pipe.fileno, pipe

        def close(self):
            reused.append(os.dup2(2, self.fileno()))
            self.pipe.close()

    class Loop(uvloop.Loop):
        async def connect_read_pipe(self, factory, pipe):
            return await super().connect_read_pipe(factory, Overtaken(pipe))

    async def scenario():
        await (await spawn(tmp_path)).end(gently=True)

    uvloop.run(scenario(), loop_factory=Loop)
    assert [os.path.sameopenfile(number, 2) for number in reused] == [True]
    os.close(reused[0])


def test_the_process_is_ended_even_if_the_search_for_its_descendants_fails(tmp_path, monkeypatch):
    def fail(marks, leaders):
        raise OSError("Too many open files")

    async def scenario():
        agent = await spawn(tmp_path)
        await agent.end(gently=False)
        return agent.status

    monkeypatch.setattr(process, "kill_marked", fail)
    assert (uvloop.run(scenario()), list(tmp_path.iterdir())) == (-9, [])
