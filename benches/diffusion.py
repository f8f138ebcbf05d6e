#!/usr/bin/env python3
"""Cascades per CPU second beside CyNetDiff and NDlib, on the same graphs, thresholds and seeds.

It fails unless all three find the same adopters, and NDlib the same rounds. The rules differ only
for a threshold of 0 and for a share that equals a threshold, so the thresholds avoid both.
"""

import argparse
import array
import subprocess
import tempfile
import time
from pathlib import Path

import support

support.with_packages("cynetdiff==0.1.18", "ndlib==6.0.1", "networkx", "numpy", "six")

import networkx as nx
import numpy as np
from cynetdiff.models import LinearThresholdModel
from ndlib.models import ModelConfig
from ndlib.models.epidemics import ThresholdModel

# Thresholds are uniform from 0 to this many hundredths.
SPREADS = {"wide": 45, "narrow": 200}
SECONDS = 0.5
# A shared machine's speed drifts, so we and CyNetDiff take turns, and the medians are reported.
TURNS = {1877: 15, 1_000_000: 3}


def ours(program, folder, thresholds, seeds):
    """Seconds for a cascade, and each node's round in each cascade, or -1."""
    thresholds.astype("<f8").tofile(folder / "thresholds")
    seeds.astype("<u4").tofile(folder / "seeds")
    files = [folder / name for name in ["ties.csv", "thresholds", "seeds", "rounds"]]
    seconds = float(subprocess.check_output([program, *files]))
    return seconds, np.fromfile(folder / "rounds", "<i4").reshape(thresholds.shape)


def cynetdiff_model(ties, nodes):
    arcs = np.unique(np.concatenate([ties @ [nodes, 1], ties @ [1, nodes]]))
    starts = np.searchsorted(arcs // nodes, np.arange(nodes))
    return LinearThresholdModel(*(array.array("I", own.astype("I").tobytes()) for own in [starts, arcs % nodes]))


def cynetdiff(model, thresholds, seeds, rounds):
    """Seconds for a cascade with its thresholds loaded, as ours are, and for its spreading alone."""
    whole = spreading = count = 0
    while whole < SECONDS:
        for own, starts, expected in zip(thresholds.astype("f"), seeds.tolist(), rounds):
            model.set_seeds(starts)
            before = time.process_time()
            model.reset_model()
            model._assign_thresholds(own)
            loaded = time.process_time()
            model.advance_until_completion()
            after = time.process_time()
            whole, spreading, count = whole + after - before, spreading + after - loaded, count + 1
            if count <= len(rounds):
                adopters = sorted(model.get_activated_nodes())
                assert adopters == np.flatnonzero(expected >= 0).tolist(), "CyNetDiff disagrees"
    return whole / count, spreading / count


def ndlib(graph, thresholds, seeds, rounds):
    """Seconds for a cascade's spreading alone."""
    seconds = 0
    for own, starts, expected in zip(thresholds.tolist(), seeds.tolist(), rounds):
        model, settings = ThresholdModel(graph), ModelConfig.Configuration()
        settings.add_model_initial_configuration("Infected", starts)
        for node, threshold in enumerate(own):
            settings.add_node_configuration("threshold", node, threshold)
        model.set_initial_status(settings)
        found, before = np.full(len(own), -1), time.process_time()
        while True:
            step = model.iteration()
            adopters = [node for node, status in step["status"].items() if status]
            if not adopters:
                break
            found[adopters] = step["iteration"]
        seconds += time.process_time() - before
        assert (found == expected).all(), "NDlib disagrees"
    return seconds / len(rounds)


def compare(program, folder, nodes, cases, with_ndlib, rng):
    ties = np.loadtxt(folder / "ties.csv", np.int64, delimiter=",", skiprows=1)
    model = cynetdiff_model(ties, nodes)
    graph = nx.Graph(ties.tolist()) if with_ndlib else None
    for spread, top in SPREADS.items():
        # Each case differs, so that the processor cannot learn a cascade's branches.
        thresholds = (rng.integers(0, top, (cases, nodes)) + 0.37) / 100
        seeds = np.array([rng.choice(nodes, -(-nodes // 100), replace=False) for _ in range(cases)])
        turns = []
        for _ in range(TURNS[nodes]):
            seconds, rounds = ours(program, folder, thresholds, seeds)
            turns.append([seconds, *(theirs / seconds for theirs in cynetdiff(model, thresholds, seeds, rounds))])
        seconds, whole, spreading = np.median(turns, axis=0)
        line = f"{nodes:>9,} nodes, {spread:6} ({(rounds >= 0).mean():4.0%} adopt): {1 / seconds:8,.0f} a second"
        line += f"; {whole:.1f} x CyNetDiff ({spreading:.1f} x its spreading alone)"
        if with_ndlib:
            line += f"; {ndlib(graph, thresholds[:10], seeds[:10], rounds[:10]) / seconds:,.0f} x NDlib"
        print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out NDlib at a million nodes, which takes minutes")
    options, program, rng = parser.parse_args(), support.build("cascades"), np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ties.csv"
        town = nx.powerlaw_cluster_graph(1877, 4, 0.6, seed=1)
        path.write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in town.edges))
        compare(program, path.parent, 1877, 100, True, rng)
        support.write_random_network(path, 1_000_000, rng)
        compare(program, path.parent, 1_000_000, 1, not options.quick, rng)
    print("The adopters agreed in every cascade.")


main()
