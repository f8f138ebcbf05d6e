#!/usr/bin/env python3
"""How the time to read a reply grows with its length.

    benches/replies.py [PEER]

PEER is another build of Groundswell, such as that of the first release. Each build replays a journal that holds one
long reply, and this build also replays the peer's journal.
"""

import json
import sys
import tempfile
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support import build, measure

LENGTHS = [60_000, 600_000, 6_000_000]
# A reader whose time grows with the square of the length would take hours beyond this.
LONGEST_FOR_PEER = 600_000

STUDY = """
personas.count = 1
populations = [{{ name = "bot", model = "openai-compatible/m", base_url = "http://127.0.0.1:{port}/v1" }}]

[experiment]
none = "I would buy none of these."
tasks = 2
alternatives = 3
attributes = [{{ name = "colour", levels = ["red", "green", "blue"] }}]
"""


def many_keys(length: int) -> str:
    members = {f"k{number:07}": 1 for number in range(length // 17)}
    return json.dumps({"choice": "B", **members})


SHAPES: dict[str, Callable[[int], str]] = {
    "JSON with many keys": many_keys,
    "a label, then many lines": lambda length: "B\n" + "It is good.\n" * (length // 13),
    "a label, then one line": lambda length: "B: " + "so good, " * (length // 9),
    "many blocks of reasoning": lambda length: "<think>A</think>" * (length // 16) + "B",
    "many end tokens": lambda length: "B" + "</s>" * (length // 4),
}


class Handler(BaseHTTPRequestHandler):
    """Gives the long reply to the next call, and a bare label to all later ones."""

    long_reply: str | None = None

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        text, Handler.long_reply = Handler.long_reply or "B", None

        body = json.dumps({"choices": [{"message": {"content": text}}]}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def replay_seconds(asker: str, replayer: str, reply: str, port: int) -> float:
    """The CPU time that `replayer` takes over a journal in which `asker` got `reply`."""
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder) / "study.toml"
        study.write_text(STUDY.format(port=port))
        Handler.long_reply = reply
        measure(asker, "elicit", study)

        return float(measure(replayer, "elicit", study, "--offline").seconds)


def main() -> None:
    program: str = build()
    peer = sys.argv[1] if len(sys.argv) > 1 else None
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    port = server.server_port

    for shape, write in SHAPES.items():
        for length in LENGTHS:
            reply = write(length)
            line = f"{shape}, {length:,} bytes: {replay_seconds(program, program, reply, port):.2f} s"
            if peer and length <= LONGEST_FOR_PEER:
                line += f"; the peer {replay_seconds(peer, peer, reply, port):.2f} s"
                line += f"; on the peer's journal {replay_seconds(peer, program, reply, port):.2f} s"
            print(line, flush=True)


if __name__ == "__main__":
    main()
