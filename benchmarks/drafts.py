"""How the time of `verify` grows with a draft, and whether it keeps its deadline.

    python -m benchmarks.drafts

Each draft cites one page in memory that grows with it, and one figure in ten is wrong. The judge is
`FakeWeb`'s stand-in, so the time is all our own: parsing, the rules and choosing the evidence.
"""

import asyncio
import time
from collections import Counter

from pi_web_research.testing import FakeWeb

URL = "https://pumps.test/"
SIZES, DEADLINE = (300, 3_000), 5
_SYLLABLES = ("ka", "lo", "mi", "ren", "tor", "vas", "pel", "dun", "sik", "bra")


def _pumps(count: int) -> list[tuple[str, int, int]]:
    """Each pump's name, its weight, and the weight that the draft gives."""
    names = ("".join(_SYLLABLES[int(digit)] for digit in f"{n:04}").title() for n in range(count))
    return [(name, 10 + n % 90, 10 + n % 90 + 100 * (n % 10 == 9)) for n, name in enumerate(names)]


def table(count: int) -> tuple[str, str]:
    pumps = _pumps(count)
    page = "".join(f"<tr><td>{name}<td>{weight} kg" for name, weight, _ in pumps)
    draft = "".join(f"| {name} | {said} kg |\n" for name, _, said in pumps)
    return (
        f"From [the list]({URL}):\n\n| Pump | Weight |\n|-|-|\n{draft}",
        f"<table><tr><th>Pump<th>Weight{page}</table>",
    )


def prose(count: int) -> tuple[str, str]:
    pumps = _pumps(count)
    page = "".join(f"<p>The {name} pump weighs {weight} kg." for name, weight, _ in pumps)
    draft = "".join(f"The {name} pump weighs {said} kg [1].\n\n" for name, _, said in pumps)
    return f"{draft}[1]: {URL}", page


async def measure(name: str, draft: str, page: str, deadline: float) -> None:
    async with FakeWeb({URL: f"<!doctype html>{page}"}).researcher(deadline=deadline) as researcher:
        await researcher.verify("A pump weighs 10 kg.", [URL])  # Imports, and the parser's process.
        wall, cpu = time.monotonic(), time.process_time()
        report = await researcher.verify(draft)
        wall, cpu = time.monotonic() - wall, time.process_time() - cpu
    verdicts = dict(Counter(statement.verdict for statement in report.statements))
    print(f"{name}: {cpu:.1f} s of CPU, {wall:.1f} s in all, {verdicts}", flush=True)


async def main() -> None:
    for make in (table, prose):
        for size in SIZES:
            await measure(f"{make.__name__} of {size}", *make(size), deadline=3_600)
    await measure(f"table of {SIZES[-1]} in {DEADLINE} s", *table(SIZES[-1]), deadline=DEADLINE)


if __name__ == "__main__":
    asyncio.run(main())
