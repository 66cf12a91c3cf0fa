from pi_web_research import Progress
from pi_web_research.run.log import RunLog
from pi_web_research.types.report import Funnel, Step


def test_a_step_of_the_trace_is_bounded():
    log = RunLog()
    log.note("read", "a" * 501, "b" * 501)
    assert log.trace == [Step(kind="read", subject="a" * 499 + "…", outcome="b" * 499 + "…")]


async def test_progress_is_one_short_line_with_the_funnel_as_it_was():
    told = []
    log = RunLog([told.append])
    log.funnel.read = 1
    await log.tell("read", "A\n" + "b" * 199)
    log.funnel.read = 2
    assert told == [Progress("read", "A " + "b" * 197 + "…", Funnel(read=1))]
