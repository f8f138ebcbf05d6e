"""What the benchmarks share: the release build, a Python environment, and measured commands."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

BENCHES = Path(__file__).resolve().parent
CACHE = BENCHES.parent / "target" / "benches"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def with_packages(*packages):
    """Restarts the script in an environment of its own that holds these packages from PyPI."""
    home = CACHE / "python"
    python = home / "bin" / "python"
    if Path(sys.prefix).resolve() != home.resolve():
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        os.execv(python, [python, *sys.argv])


def build(name="groundswell", crate=BENCHES.parent, options=("--bins", "--bench", "cascades")):
    """The path of a program in a release build."""
    command = ["cargo", "build", "--release", "--quiet", "--message-format=json-render-diagnostics", *options]
    lines = subprocess.run(command, cwd=crate, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    built = (json.loads(line) for line in lines)
    return next(own["executable"] for own in built if own.get("executable") and own["target"]["name"] == name)


def measure(*command, stdout=subprocess.DEVNULL):
    """Runs a command under GNU time, and returns its CPU time, user and system, and its peak memory."""
    # A child of this process would inherit its peak memory.
    timed = ["/usr/bin/time", "--format", "%U %S %M", *map(str, command)]
    ended = subprocess.run(timed, stdout=stdout, stderr=subprocess.PIPE, text=True)
    if ended.returncode:
        sys.exit(f"{command} failed:\n{ended.stderr}")
    user, system, kibibytes = map(float, ended.stderr.splitlines()[-1].split())
    return Cost(user + system, kibibytes * 1024 / 1e6)


def write_numbers(file, columns):
    """Appends CSV rows of whole numbers below 10^8. numpy's own writer would take minutes."""
    import numpy as np

    powers = 10 ** np.arange(7, -1, -1, dtype=np.int32)
    numbers = np.stack(columns, axis=1).astype(np.int32)[:, :, None]
    text = np.full((*numbers.shape[:2], 9), ord(","), np.uint8)
    text[:, :, :8] = numbers // powers % 10 + ord("0")
    text[:, -1, 8] = ord("\n")
    text[:, :, :7] *= numbers >= powers[:7]
    file.write(text[text > 0].tobytes())


def write_random_network(path, nodes, rng):
    """Ties each node to four others at random, a slice at a time, so that any size fits in memory."""
    import numpy as np

    with open(path, "wb") as file:
        file.write(b"source,target\n")
        for first in range(0, nodes, 50_000):
            sources = np.arange(first, min(first + 50_000, nodes)).repeat(4)
            write_numbers(file, [sources, (sources + rng.integers(1, nodes, len(sources))) % nodes])
