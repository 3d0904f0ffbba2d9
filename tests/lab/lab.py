#!/usr/bin/env python3
"""Run a real Apache Flink cluster on loopback, plant a fault in a job, and capture its REST answers."""

import argparse
import signal
import sys
import time
from pathlib import Path

from capture import Capture, portable
from cluster import Cluster
from commands import Commands, in_background
from install import CACHE, HERE, classpath, install
from processes import LabError, Processes
from scenario import load

# The benchmarks find Flink's Web UI through the first two.
__all__ = ["CACHE", "classpath", "main"]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", default="healthy")
    parser.add_argument("--install", action="store_true", help="only fetch and compile what the scenario needs")
    parser.add_argument("--scenarios", type=Path, default=HERE / "scenarios.toml")
    parser.add_argument("--flink", help="its version (default: the scenario's own, or 2.3.0)")
    parser.add_argument("--port", type=int, default=8081, help="0 picks a free one")
    parser.add_argument("--seconds", type=int, help="how long the job runs (default: the scenario's own)")
    parser.add_argument("--capture", type=Path, help="write the REST answers to this .json.gz file")
    parser.add_argument(
        "--archive", type=Path, help="cancel the job at the end and keep Flink's own archive of it here"
    )
    parser.add_argument(
        "--history-seconds", type=int, help="then cancel the job, and run a HistoryServer for this long"
    )
    parser.add_argument(
        "--exit-with-stdin", action="store_true", help="take commands from standard input, and stop when it closes"
    )
    return parser.parse_args()


def main() -> None:
    args = arguments()
    scenarios = load(args.scenarios)
    if args.scenario not in scenarios:
        raise LabError(f"{args.scenarios} has no scenario {args.scenario}")
    scenario = scenarios[args.scenario]
    version, seconds = args.flink or scenario.flink, args.seconds or scenario.seconds
    install(version, scenario)
    if args.install:
        return
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit(1))
    with Processes() as processes:
        cluster = Cluster(processes, version, args.port, scenario)
        commands = Commands(cluster, scenarios)
        if args.exit_with_stdin:
            in_background(commands.obey)
        cluster.start()
        commands.submit(scenario)
        print(cluster.url, cluster.job, flush=True)
        if args.capture:
            capture = Capture(cluster)
            capture.run(seconds)
            capture.write(args.capture)
        else:
            time.sleep(seconds)
        commands.timelines_over.set()
        if args.archive or args.history_seconds:
            archive = cluster.cancel_and_archive()
        if args.archive:
            args.archive.write_bytes(portable(archive.read_text(), cluster).encode())
        if args.history_seconds:
            cluster.serve_history()
            print(cluster.url, cluster.job, flush=True)
            time.sleep(args.history_seconds)


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(str(error))
