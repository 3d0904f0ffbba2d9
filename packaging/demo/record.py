#!/usr/bin/env python3
"""Records assets/demo again from the Flink lab, one job at a time. Each takes about five minutes."""

import argparse
import contextlib
import os
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
sys.path.insert(0, str(ROOT / "tests" / "lab"))

from capture import portable  # noqa: E402
from cluster import Cluster  # noqa: E402
from commands import Commands  # noqa: E402
from install import install  # noqa: E402
from processes import Processes  # noqa: E402
from scenario import Scenario, load  # noqa: E402

# Until the queues and the state have filled, and the metrics show it.
WARM_UP_SECONDS = 40


@contextlib.contextmanager
def portable_url(cluster: Cluster) -> Iterator[str]:
    """Serves the cluster's answers with this machine's folders and name replaced."""

    class Proxy(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            try:
                answer = urllib.request.urlopen(cluster.url + self.path, timeout=60)
            except urllib.error.HTTPError as refusal:
                answer = refusal
            with answer:
                body = portable(answer.read().decode(errors="replace"), cluster).encode()
            self.send_response(answer.status)
            self.send_header("Content-Type", answer.headers.get_content_type())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def record(scenario: Scenario, programs: Path, snapshot: Path) -> None:
    install(scenario.flink, scenario)
    with Processes() as processes:
        cluster = Cluster(processes, scenario.flink, 0, scenario)
        cluster.start()
        Commands(cluster, {}).submit(scenario)
        cluster.wait_for_tasks()
        time.sleep(WARM_UP_SECONDS)
        recording = processes.dir / "recording.barrierscope"
        environment = os.environ | {"BARRIERSCOPE_CONFIG_DIR": str(processes.dir / "settings")}
        with portable_url(cluster) as url:
            options = ["--stacks", "--duration", f"{scenario.seconds}s", "--output", recording]
            subprocess.run([programs / "barrierscope", "record", url, *options], env=environment, check=True)
            subprocess.run([programs / "examples" / "attach_everything", url, recording, snapshot], check=True)


def main() -> None:
    scenarios = load(HERE / "scenarios.toml")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(scenarios), help="the recordings to make (default: all)")
    parser.add_argument("--programs", type=Path, help="use what Cargo has built in this folder, and build nothing")
    args = parser.parse_args()
    if not args.programs:
        subprocess.run(["cargo", "build", "--bins", "--example", "attach_everything"], cwd=ROOT, check=True)
    programs = args.programs or ROOT / "target" / "debug"
    for name in args.names:
        record(scenarios[name], programs, ROOT / "assets" / "demo" / f"{name}.barrierscope")


if __name__ == "__main__":
    main()
