#!/usr/bin/env python3
"""Time and memory at one and ten million nodes, with four ties a node.

`cascade` reads an edge list and prints every adopter; `simulate` generates its network.
"""

import csv
import tempfile
from pathlib import Path

import support

support.with_packages("numpy")

import numpy as np

STUDY = """
populations = [{{ name = "people", partworths = "people.csv" }}]

[experiment]
none = "Neither."
tasks = 1
alternatives = 1
social = {{ name = "peers", levels = [0.1, 0.9] }}
attributes = [{{ name = "size", levels = ["small", "large"] }}]

[diffusion]
networks = [{{ generator = "random", nodes = {nodes} }}]
agent_shares = 0.0
replicates = 1
"""


def cascade(program, folder, nodes):
    support.write_random_network(folder / "ties.csv", nodes, np.random.default_rng(1))
    with open(folder / "thresholds.csv", "w") as file:
        file.writelines(f"{node},0.{node * 7 % 30:02}\n" for node in range(nodes))
    seeds = ",".join(map(str, range(1000)))
    with open(folder / "adopters.csv", "w+") as file:
        options = ["--thresholds", folder / "thresholds.csv", "--seeds", seeds]
        cost = support.measure(program, "cascade", folder / "ties.csv", *options, stdout=file)
        file.seek(0)
        return cost, sum(1 for _ in file) - 1


def simulate(program, folder, nodes):
    rows = "".join(f"{person},0,0,100,{person}\n" for person in range(30))
    (folder / "people.csv").write_text("id,size:small,size:large,peers,none\n" + rows)
    (folder / "study.toml").write_text(STUDY.format(nodes=nodes))
    cost = support.measure(program, "simulate", folder / "study.toml", "--threads", 1)
    with open(folder / "out" / "cascades.csv") as file:
        return cost, int(next(csv.DictReader(file))["adopters"])


program = support.build()
for command in [cascade, simulate]:
    seconds = []
    for nodes in [1_000_000, 10_000_000]:
        with tempfile.TemporaryDirectory() as folder:
            cost, adopters = command(program, Path(folder), nodes)
        seconds.append(cost.seconds)
        print(
            f"{command.__name__:8} {nodes:>10,} nodes, {adopters / nodes:.0%} adopt: "
            f"{cost.seconds:5.1f} CPU s, {cost.megabytes:5,.0f} MB",
            flush=True,
        )
    print(f"{command.__name__:8} took {seconds[1] / seconds[0]:.1f} times as long on ten times the network")
