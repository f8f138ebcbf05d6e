#!/usr/bin/env python3
"""The cost of an iteration, and peak memory, as the camera data's respondents are multiplied."""

import tempfile
from pathlib import Path

import conjoint
import support

CHAINS, SHORT, LONG, REPEATS = 4, 100, 600, 3

program = support.build()
with tempfile.TemporaryDirectory() as folder:
    choices = Path(folder, "camera.csv")
    support.measure(*conjoint.R, "camera", choices)
    rows, first = conjoint.read(choices), None
    for copies in [1, 10]:
        conjoint.write(choices, [row | {"respondent": f"{copy}-{row['respondent']}"} for copy in range(copies) for row in rows])
        # The target is out of reach, so the two runs differ only in their iterations.
        short, long = (
            min(conjoint.fit(program, choices, f"target_ess = 4000\nmax_iterations = {cap}")[0] for _ in range(REPEATS))
            for cap in [SHORT, LONG]
        )
        each = (long.seconds - short.seconds) / (CHAINS * (LONG - SHORT))
        first = first or each
        respondents = copies * len({row["respondent"] for row in rows})
        print(f"{respondents:5,} respondents: {1e3 * each:5.2f} ms an iteration ({each / first:.1f} x), {long.megabytes:.0f} MB")
