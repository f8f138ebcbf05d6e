#!/usr/bin/env python3
"""The time to fit studies beside another build, and the elapsed time to run them whole.

    benches/fits.py PEER STUDY...

PEER is another build of Groundswell, such as that of the first release. The studies' populations must be files.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from support import build, measure


class Fits(NamedTuple):
    seconds: float
    megabytes: float
    largest_rhat: float
    smallest_ess: float

    def __str__(self) -> str:
        return (
            f"{self.seconds:.1f} CPU s, {self.megabytes:.0f} MB, "
            f"R-hat at most {self.largest_rhat:.4f}, ESS at least {self.smallest_ess:.0f}"
        )


def fit(program: Path, study: Path) -> Fits:
    with tempfile.TemporaryDirectory() as out:
        cost = measure(program, "estimate", study, "--out", out, "--threads", 1)
        populations = json.loads(Path(out, "summary.json").read_text())["populations"].values()

    return Fits(
        seconds=cost.seconds,
        megabytes=cost.megabytes,
        largest_rhat=max(population["max_rhat"] for population in populations),
        smallest_ess=min(population["min_ess"] for population in populations),
    )


def elapsed_to_run(program: Path, studies: list[Path]) -> float:
    """The seconds that pass while each study is fitted, spread and reported, on every core."""
    started = time.monotonic()
    for study in studies:
        with tempfile.TemporaryDirectory() as out:
            measure(program, "run", study, "--out", out)
    return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path)
    parser.add_argument("studies", nargs="+", type=Path)
    options = parser.parse_args()
    program = Path(build(options=("--bins",)))

    own_seconds = peer_seconds = 0.0
    for study in options.studies:
        own = fit(program, study)
        peer = fit(options.peer, study)
        print(f"{study.name}\n  this build: {own}\n  the peer:   {peer}", flush=True)
        own_seconds += own.seconds
        peer_seconds += peer.seconds
    print(f"The fits take {own_seconds / peer_seconds:.2f} times the peer's CPU time.", flush=True)

    own_elapsed = elapsed_to_run(program, options.studies)
    peer_elapsed = elapsed_to_run(options.peer, options.studies)
    print(f"Whole runs take {own_elapsed:.1f} s, and the peer's take {peer_elapsed:.1f} s.")


if __name__ == "__main__":
    main()
