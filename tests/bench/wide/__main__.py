"""Times every feature through each interface that users call, at a usual size and at ten times it.

    python -m tests.bench wide [--only shopping changes ...]

It needs `chromium`. For each size it starts a process for every service, on
a database and topics of their own. The model is the stand-in, which answers at once; its own work on a long
history is part of a turn's time. A figure is the median of a few runs. A command is timed as a whole process,
and a page from its address, in a fresh profile, until its content is painted.
"""

import argparse
import asyncio
import math
import os
import sys
from dataclasses import asdict

from tests.bench.wide import changes, packs, privacy, reports, shopping, talking
from tests.bench.wide.site import open_site
from tests.bench.wide.sizes import USUAL

AREAS = {it.__name__.rpartition(".")[2]: it for it in (shopping, talking, privacy, changes, reports, packs)}


async def measure(size, areas):
    async with open_site(size) as site:
        for area in areas:
            await AREAS[area].measure(site)
        return site.figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=AREAS, default=list(AREAS))
    areas, load = parser.parse_args().only, os.getloadavg()[0]
    usual, large = (asyncio.run(measure(size, areas)) for size in (USUAL, USUAL.times(10)))
    print("Usual size:", ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in asdict(USUAL).items()))
    print(f"Load average: {load:.1f} before, {os.getloadavg()[0]:.1f} after\n")
    print(f"| {'Feature':52} | Interface | Usual ms | Ten times ms | Growth |")
    print(f"|{'-' * 54}|-----------|---------:|-------------:|-------:|")
    for (feature, interface), ms in usual.items():
        grown = large[feature, interface]
        print(f"| {feature:52} | {interface:9} | {ms:8,.0f} | {grown:12,.0f} | {grown / ms:6.1f} |")
    if any(map(math.isnan, [*usual.values(), *large.values()])):
        sys.exit("A figure that reads nan failed. The reason is above the table.")


if __name__ == "__main__":
    main()
