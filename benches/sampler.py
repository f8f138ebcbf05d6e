#!/usr/bin/env python3
"""Our sampler beside bayesm and nuts-rs, on one model and prior.

The measure is the smallest bulk ESS of the population means per CPU second of the whole process,
warm-up included, which weighs less in the longer of our two runs. `gap` is the largest distance
from our means, in posterior sds.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import conjoint
import support
from conjoint import R


def peer(command, draws, chains):
    cost = support.measure(*command, draws)
    lines = subprocess.check_output([*R, "diagnose", draws, str(chains)]).splitlines()
    return cost, [[float(word) for word in line.split()] for line in lines]


def compare(choices, options, program, nuts):
    draws = choices.with_name("draws.csv")
    samplers = {
        "groundswell": lambda: conjoint.fit(program, choices, "max_iterations = 5000"),
        "groundswell, longer": lambda: conjoint.fit(program, choices, "max_iterations = 5000\ntarget_ess = 2000"),
        "bayesm": lambda: peer([*R, "sample_bayesm", choices, options.bayesm_iterations], draws, 1),
        "nuts-rs, centred": lambda: peer([nuts, choices, "centred", options.nuts_draws], draws, 2),
        "nuts-rs, non-centred": lambda: peer([nuts, choices, "non-centred", options.nuts_draws], draws, 2),
    }
    print(f"\n{choices.stem:26}{'CPU s':>7}{'ESS':>7}{'R-hat':>7}{'gap':>6}{'ESS/s':>8}{'we lead by':>12}")
    ours = None
    for name, run in samplers.items():
        cost, means = run()
        ess, rhat = min(own[1] for own in means), max(own[2] for own in means)
        ours = ours or (ess / cost.seconds, means)
        gap = max(abs(own[0] - our[0]) / our[3] for own, our in zip(means, ours[1]))
        rate = ess / cost.seconds
        print(f"{name:26}{cost.seconds:7.1f}{ess:7.0f}{rhat:7.3f}{gap:6.2f}{rate:8.2f}{ours[0] / rate:12.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", nargs="*", type=Path, help="`raw answers` files of Feng et al., to fit as well")
    parser.add_argument("--bayesm-iterations", type=int, default=20_000)
    parser.add_argument("--nuts-draws", type=int, default=1_000, help="for each of two chains, after 400 to tune")
    options, program = parser.parse_args(), support.build()
    nuts = support.build("nuts-benchmark", support.BENCHES / "nuts", ["--target-dir", support.CACHE / "nuts"])
    with tempfile.TemporaryDirectory() as folder:
        camera = Path(folder, "camera.csv")
        support.measure(*R, "camera", camera)
        compare(camera, options, program, nuts)
        for path in options.answers:
            choices = camera.with_name(path.name)
            conjoint.write(choices, conjoint.effects_coded(path))
            compare(choices, options, program, nuts)


main()
