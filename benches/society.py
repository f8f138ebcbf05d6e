#!/usr/bin/env python3
"""A society of mock agents at scale: time, memory, the journal's size, and the cost of each round.

    python3 benches/society.py [GROUNDSWELL]

The figures leave out a real model's own time, which would be nearly all of it.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from support import build, measure

STUDY = """
populations = [{{ name = "mock", model = "mock/townsfolk", reasks = 0 }}]
[experiment]
none = "I would not use any of these."
tasks = 14
alternatives = 3
social = {{ name = "adopters", levels = [0.0, 0.2, 0.5, 0.8, 1.0] }}
attributes = [{{ name = "price", levels = ["free", "$2"] }}, {{ name = "privacy", levels = ["good", "poor"] }}]
[society]
network = {{ generator = "small-world", nodes = {nodes}, degree = 12 }}
product = "free/poor"
live_share = {live_share}
rounds = {rounds}
feed_size = 10
"""


def seconds_by_round(journal):
    """The time from each round's last decision to the next round's, from the journal's own clock."""
    ends, decisions = {}, 0
    for segment in sorted(journal.glob("*.jsonl")):
        for record in map(json.loads, segment.open()):
            if record["step"].startswith("round "):
                ends[int(record["step"].split()[1].rstrip(","))] = record["time"] / 1000
                decisions += 1
    return decisions, [ends[number] - ends[number - 1] for number in sorted(ends)[1:]]


def run(program, **settings):
    with tempfile.TemporaryDirectory() as folder:
        study, journal = Path(folder) / "study.toml", Path(folder) / "out" / "journal"
        study.write_text(STUDY.format(**settings))
        started = time.monotonic()
        cost = measure(program, "society", study)
        wall = time.monotonic() - started
        decisions, rounds = seconds_by_round(journal)
        size = sum(segment.stat().st_size for segment in journal.glob("*.jsonl"))
    print(f"{settings}: {decisions:,} decisions in {wall:.0f} s ({cost.seconds:.0f} CPU s), {cost.megabytes:.0f} MB")
    print(f"  journal: {size / 1e6:,.0f} MB")
    tens = [rounds[start : start + 10] for start in range(0, len(rounds), 10)]
    print("  seconds a round, by tens of rounds:", ", ".join(f"{sum(own) / len(own):.2f}" for own in tens), flush=True)


if __name__ == "__main__":
    groundswell = sys.argv[1] if len(sys.argv) > 1 else build()
    run(groundswell, nodes=10_000, live_share=1.0, rounds=50)
    run(groundswell, nodes=1_000_000, live_share=0.01, rounds=50)
