import asyncio

from pi_web_research.concurrency.tasks import Turnstile


async def test_other_work_runs_between_any_two_tasks_of_a_burst():
    turnstile, order = Turnstile(), []

    async def burst():
        await turnstile.pass_through()
        order.append("b")

    async def other():
        while order.count("b") < 5:
            order.append(".")
            await asyncio.sleep(0)

    await asyncio.gather(other(), *(burst() for _ in range(5)))
    assert order.count("b") == 5
    assert "bb" not in "".join(order)
