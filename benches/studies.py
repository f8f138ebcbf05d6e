#!/usr/bin/env python3
"""CPU time of `estimate` and then `simulate`, on one thread, for studies whose populations are files."""

import argparse
import json
import tempfile
from pathlib import Path

import support

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("studies", nargs="+", type=Path)
studies, program = parser.parse_args().studies, support.build()
for study in studies:
    with tempfile.TemporaryDirectory() as out:
        fitting, sweeping = (
            support.measure(program, stage, study, "--out", out, "--threads", 1) for stage in ["estimate", "simulate"]
        )
        fits = json.loads(Path(out, "summary.json").read_text())["populations"].values()
        cascades = json.loads(Path(out, "sweep.json").read_text())["cascades"]
    print(
        f"{study.name}: {len(fits)} fits in {fitting.seconds:.1f} CPU s and {fitting.megabytes:.0f} MB "
        f"(R-hat at most {max(fit['max_rhat'] for fit in fits):.4f}, "
        f"ESS at least {min(fit['min_ess'] for fit in fits):.0f}); "
        f"{cascades:,} cascades in {sweeping.seconds:.1f} CPU s and {sweeping.megabytes:.0f} MB",
        flush=True,
    )
