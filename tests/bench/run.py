#!/usr/bin/env python3
"""Time the release build on the `wide` capture, widened, and print the tables of docs/performance.md.

Needs a display: run it as `xvfb-run -a -s '-screen 0 1600x1000x24' tests/bench/run.py`.
"""

import argparse
import contextlib
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "lab"))
import replay  # noqa: E402

PROGRAM = ROOT / "target" / "release" / "barrierscope"
CAPTURE_SUBTASKS = 2052
LONG_CHECKPOINTS = 10_000
RUNS = 5
IDLE_SECONDS = 20


@contextlib.contextmanager
def running(*command: object) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def measure(*arguments: object) -> str:
    """The median wall time and the largest resident size of the whole process."""
    seconds, mebibytes = [], []
    for _ in range(RUNS):
        start = time.perf_counter()
        process = subprocess.Popen(
            [PROGRAM, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"barrierscope {arguments} failed")
        seconds.append(time.perf_counter() - start)
        mebibytes.append(usage.ru_maxrss / 1024)
    return f"{statistics.median(seconds):.2f} s, {max(mebibytes):.0f} MiB"


def idle_cpu(url: str) -> str:
    """The share of one core that a window on a live job uses while nothing changes."""
    with running(PROGRAM, url) as window:

        def cpu_seconds() -> float:
            user_ticks, system_ticks = Path(f"/proc/{window.pid}/stat").read_text().split()[13:15]
            return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")

        time.sleep(8)
        before = cpu_seconds()
        time.sleep(IDLE_SECONDS)
        return f"{(cpu_seconds() - before) / IDLE_SECONDS:.1%}"


def measure_all(url: str, folder: Path) -> dict[str, str]:
    snapshot, picture = folder / "wide.barrierscope", folder / "window.png"
    return {
        "URL to the window (`--screenshot`)": measure(url, "--screenshot", picture),
        "`snapshot` of the URL": measure("snapshot", url, "-o", snapshot, "--force"),
        "Size of that snapshot": f"{snapshot.stat().st_size / 2**20:.1f} MiB",
        "Snapshot to the window": measure(snapshot, "--screenshot", picture),
        "Two snapshots to their comparison": measure(snapshot, snapshot, "--screenshot", picture),
        "`check` of the snapshot": measure("check", snapshot),
        "`compare` of two snapshots": measure("compare", snapshot, snapshot),
        "`export` of the snapshot as CSV": measure("export", snapshot),
        "CPU of an idle window on the URL": idle_cpu(url),
    }


def write_long_archive(file: Path) -> None:
    """The `healthy` capture's checkpoints, drawn at random and renumbered."""
    answers = replay.load(ROOT / "tests/captures/healthy-2.3.0.json.gz")
    details = [path for path in answers if re.search(r"/details/\d+$", path)]
    entries = {path: text for path, text in answers.items() if "/details/" not in path}
    first_ms, draw = min(json.loads(answers[path])["trigger_timestamp"] for path in details), random.Random(1)
    for number in range(100, 100 + LONG_CHECKPOINTS):
        model = draw.choice(details)
        shift_ms = first_ms + number * 3000 - json.loads(answers[model])["trigger_timestamp"]
        for path in (path for path in answers if path == model or path.startswith(f"{model}/")):
            text = re.sub(r'(?<=timestamp":)\d+', lambda found, by=shift_ms: str(int(found[0]) + by), answers[path])
            entries[re.sub(r"details/\d+", f"details/{number}", path)] = re.sub(r'"id":\d+', f'"id":{number}', text)
    file.write_text(json.dumps({"archive": [{"path": path, "json": text} for path, text in entries.items()]}))


def measure_long(folder: Path) -> None:
    archive, snapshot = folder / "long.json", folder / "long.barrierscope"
    # In a process of its own, because a child's peak memory counts that of its parent.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_long_archive, archive).result()
    print(f"| {LONG_CHECKPOINTS:,} checkpoints of 24 subtasks | |\n|---|---|")
    print("| `snapshot` of an archive |", measure("snapshot", archive, "-o", snapshot, "--force"), "|")
    print("| Snapshot to the window |", measure(snapshot, "--screenshot", folder / "window.png"), "|")
    print("| `check` |", measure("check", snapshot), "|")
    print("| `compare` |", measure("compare", snapshot, snapshot), "|\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--widen", type=int, nargs="+", default=[1, 5, 49], help="frames are timed on the last")
    factors = parser.parse_args().widen
    subprocess.run(["cargo", "build", "--release", "--bins", "--bench", "frames"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BARRIERSCOPE_CONFIG_DIR"] = folder
        columns = []
        for factor in factors:
            capture = ROOT / "tests/captures/wide-2.3.0.json.gz"
            with running(sys.executable, ROOT / "tests/lab/replay.py", capture, "--widen", factor) as server:
                columns.append(measure_all(server.stdout.readline().strip(), Path(folder)))
        print("| Subtasks |", " | ".join(f"{CAPTURE_SUBTASKS * factor:,}" for factor in factors), "|")
        print("|---" * (len(factors) + 1) + "|")
        for name in columns[0]:
            print(f"| {name} |", " | ".join(column[name] for column in columns), "|")
        print(flush=True)
        measure_long(Path(folder))
        snapshot = Path(folder) / "wide.barrierscope"
        subprocess.run(["cargo", "bench", "-q", "--bench", "frames", "--", snapshot], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
