#!/usr/bin/env python3
"""What a call costs in CPU time, against a local server that answers at once.

    python3 benches/calls.py             # calls and replays, beside EDSL, which it installs from PyPI
    python3 benches/calls.py --no-peer
    python3 benches/calls.py --million   # replays a million answers; needs 1.5 GB of disk

Both tools hold conversations of 14 tasks. The server's own time is not counted. Groundswell's
figures include starting up and writing results; EDSL's leave out its imports.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEER = ["edsl==1.0.9", "openai[aiohttp]>=2.44,<3"]
TASKS = 14
EXPERIMENT = f"""
[experiment]
scenario = "You are thinking about a new messaging app."
none = "I would not use any of these."
tasks = {TASKS}
alternatives = 3
social = {{ name = "friends", levels = [0.0, 0.2, 0.5, 0.8, 1.0] }}
attributes = [
  {{ name = "price", levels = ["free", "$2 a month", "$4 a month"] }},
  {{ name = "access", levels = ["web", "mobile only"] }},
  {{ name = "login", levels = ["simple", "two-factor"] }},
  {{ name = "video", levels = ["one-to-one", "groups"] }},
]

[personas]
file = "people.csv"
"""
REPLY = json.dumps({
    "id": "bench", "object": "chat.completion", "created": 0, "model": "m",
    "choices": [{"index": 0, "message": {"role": "assistant", "content": "B"}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 900, "completion_tokens": 1, "total_tokens": 901},
})
RESPONSE = f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(REPLY)}\r\n\r\n{REPLY}".encode()


class Server:
    def __init__(self):
        self.calls = 0
        loop = asyncio.new_event_loop()
        listening = loop.run_until_complete(asyncio.start_server(self.serve, "127.0.0.1", 0))
        self.port = listening.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def serve(self, reader, writer):
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = re.search(rb"(?i)content-length: *(\d+)", head)
                await reader.readexactly(int(length[1]) if length else 0)
                self.calls += head.startswith(b"POST /v1/chat/completions")
                writer.write(RESPONSE)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    def expect(self, calls):
        if self.calls != calls:
            sys.exit(f"the server got {self.calls} calls, not {calls}")
        self.calls = 0


def write_study(folder, personas, population):
    rows = "".join(f"p{n},{18 + n % 70},{('nurse', 'driver', 'teacher')[n % 3]}\n" for n in range(personas))
    (folder / "people.csv").write_text("id,age,job\n" + rows)
    (folder / "study.toml").write_text(f"{EXPERIMENT}\n[[populations]]\nname = 'bench'\n{population}\n")
    shutil.rmtree(folder / "out", ignore_errors=True)


def elicit(binary, folder, *flags):
    """The CPU seconds and peak megabytes of one run."""
    process = subprocess.Popen([binary, "-q", "elicit", folder / "study.toml", *flags], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("groundswell failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def ours(binary, folder, server, personas):
    """The CPU seconds of 1,000 calls and of 1,000 replayed: the medians of five runs."""
    runs = []
    for _ in range(5):
        write_study(folder, personas, f"model = 'openai/m'\nbase_url = '{server.url}'")
        runs.append([elicit(binary, folder)[0], elicit(binary, folder, "--offline")[0]])
        server.expect(personas * TASKS)
    return [statistics.median(seconds) * 1000 / (personas * TASKS) for seconds in zip(*runs)]


def peer(python, folder, server, personas):
    if not python:
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        python = folder / "venv/bin/python"
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEER], check=True)
    variables = {
        "HOME": str(folder),
        "OPENAI_COMPATIBLE_BASE_URL": server.url,
        "OPENAI_COMPATIBLE_API_KEY": "none",
        # EDSL is kept from its maker's service, and from waiting for a rate.
        "EXPECTED_PARROT_URL": f"http://localhost:{server.port}",
        "EDSL_FETCH_TOKEN_PRICES": "False",
        "EDSL_DISABLE_VERSION_CHECK": "1",
        "EDSL_SERVICE_RPM_BASELINE": "100000000",
        "EDSL_SERVICE_TPM_BASELINE": "100000000000",
        "EDSL_API_TIMEOUT": "600",
    }
    seconds = []
    for calls in (personas * TASKS, 0):
        command = [python, ROOT / "benches/calls_edsl.py", str(personas), str(TASKS)]
        output = subprocess.run(command, env=variables, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
        server.expect(calls)
        seconds.append(float(output.split()[-1]) * 1000 / (personas * TASKS))
    return seconds


def compare(binary, folder, options):
    def show(name, pair, digits=3):
        print(f"{name:<30}{pair[0]:>10.{digits}f}{pair[1]:>10.{digits}f}", flush=True)

    server, personas = Server(), 72
    print(f"{'CPU seconds for 1,000':<30}{'asked':>10}{'replayed':>10}")
    small = ours(binary, folder, server, personas)
    show(f"Groundswell, {personas * TASKS:,} calls", small)
    show(f"Groundswell, {10 * personas * TASKS:,} calls", ours(binary, folder, server, 10 * personas))
    if not options.no_peer:
        theirs = peer(options.peer_python, folder, server, personas)
        show(f"EDSL, {personas * TASKS:,} calls", theirs)
        show("EDSL / Groundswell", [a / b for a, b in zip(theirs, small)], 0)


def million(binary, folder):
    print(f"{'answers':>9}  {'run':<20}{'CPU s':>8}{'for 1,000':>11}{'peak MB':>9}")
    for personas in (7_143, 21_429, 71_429):
        def show(name, *flags):
            (seconds, megabytes), answers = elicit(binary, folder, *flags), personas * TASKS
            print(f"{answers:>9,}  {name:<20}{seconds:>8.1f}{seconds * 1000 / answers:>11.3f}{megabytes:>9.0f}", flush=True)

        write_study(folder, personas, "model = 'mock/eager'")
        show("ask a mock")
        show("replay", "--offline")
        shutil.rmtree(folder / "out/journal/index")
        show("replay, no index", "--offline")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--million", action="store_true")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--binary", help="a groundswell to measure, in place of building one")
    parser.add_argument("--peer-python", help="a Python that has EDSL, in place of installing it")
    options = parser.parse_args()
    if not options.binary:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    binary = options.binary or ROOT / "target/release/groundswell"
    with tempfile.TemporaryDirectory() as folder:
        if options.million:
            million(binary, Path(folder))
        else:
            compare(binary, Path(folder), options)


if __name__ == "__main__":
    main()
