import asyncio

import anyio

from support.clock import AdjustableLoop


def test_a_jump_fires_the_timers_that_fall_due_in_order_and_no_others():
    fired = []

    async def main():
        loop = asyncio.get_running_loop()
        for seconds in (3000, 2000, 1000, 9000):
            loop.call_later(seconds, fired.append, seconds)
        loop.call_later(1500, fired.append, "cancelled").cancel()
        with anyio.move_on_after(4000) as scope:
            loop.skip(5000)
            await anyio.sleep_forever()
        assert scope.cancelled_caught

    with asyncio.Runner(loop_factory=AdjustableLoop) as runner:
        runner.run(main())
    assert fired == [1000, 2000, 3000]
