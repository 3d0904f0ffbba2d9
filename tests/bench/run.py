#!/usr/bin/env python3
"""Time the release build beside Flink's own Web UI, and print the tables of docs/performance.md.

Needs a display: run it as `xvfb-run -a -s '-screen 0 1600x1000x24' tests/bench/run.py`.
The peer needs chromium, node and npm.
"""

import argparse
import contextlib
import json
import math
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "lab"))
import lab  # noqa: E402

PROGRAM = ROOT / "target/release/barrierscope"
SYNTHETIC = ROOT / "target/release/examples/synthetic"
WORK = ROOT / "target/bench"
WIDE = ROOT / "tests/captures/wide-2.3.0.json.gz"
WIDE_WITH_STATE = ROOT / "tests/bench/wide-with-state-2.3.0.json.gz"
WIDE_SUBTASKS = 2052
RUNS = 5
LEAST_PICTURE_BYTES = 100_000
LATENCY_MS = 80
REQUESTS_IN_FLIGHT = 3


class Shape(NamedTuple):
    operators: int
    parallelism: int
    checkpoints: int

    def __str__(self) -> str:
        return f"{self.checkpoints:,} of {self.operators} by {self.parallelism:,}"

    def recording(self) -> Path:
        """Made once, which takes minutes."""
        file = WORK / f"{self.operators}-{self.parallelism}-{self.checkpoints}.barrierscope"
        if not file.exists():
            partial = WORK / "partial"
            partial.unlink(missing_ok=True)
            options = [self.operators, self.parallelism, "--checkpoints", self.checkpoints, "--record", partial]
            subprocess.run([SYNTHETIC, *map(str, options)], check=True)
            partial.rename(file)
        return file


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mebibytes:,.0f} MiB"


@contextlib.contextmanager
def running(*command: object) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def serving(*command: object) -> Iterator[str]:
    with running(*command) as server:
        yield server.stdout.readline().strip()


def replaying(*arguments: object) -> contextlib.AbstractContextManager[str]:
    return serving(sys.executable, ROOT / "tests/lab/replay.py", *arguments)


def measure(*arguments: object, runs: int = RUNS) -> Cost:
    """The median wall time and the largest resident size of the whole process."""
    seconds, mebibytes = [], []
    for _ in range(runs):
        start = time.perf_counter()
        process = subprocess.Popen(
            [PROGRAM, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"barrierscope {arguments} failed")
        seconds.append(time.perf_counter() - start)
        mebibytes.append(usage.ru_maxrss / 1024)
    return Cost(statistics.median(seconds), max(mebibytes))


def window(*arguments: object) -> Cost:
    cost = measure(*arguments, "--screenshot", WORK / "window.png")
    if arguments and (WORK / "window.png").stat().st_size < LEAST_PICTURE_BYTES:
        sys.exit(f"the picture of {arguments} is nearly blank")
    return cost


def print_table(corner: str, columns: dict[str, dict[str, object]]) -> None:
    print(f"\n| {corner} |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        print(f"| {name} |", " | ".join(str(column.get(name, "")) for column in columns.values()), "|", flush=True)


def web_ui(url: str) -> tuple[Cost, float]:
    """With its time to sort one operator, in ms. Its browser has started before the clock does."""
    if not (WORK / "node_modules/playwright-core").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", WORK, "playwright-core"], check=True)
    command, env = (
        ["node", ROOT / "tests/lab/web-ui-baseline.js", url],
        {**os.environ, "NODE_PATH": str(WORK / "node_modules")},
    )
    runs = [json.loads(subprocess.check_output(command, env=env)) for _ in range(3)]
    shown_ms, tab_mib, sort_ms = (
        statistics.median(run[name] for run in runs) for name in ("shown_ms", "tab_mib", "sort_ms")
    )
    return Cost(shown_ms / 1000, tab_mib), sort_ms


def peer() -> None:
    lab.classpath("2.3.0")
    jar, columns = next((lab.CACHE / "2.3.0/lib").glob("flink-dist*.jar")), {}
    for factor in (1, 5, 49):
        with replaying(WIDE, "--widen", factor, "--web-ui", jar) as url:
            column = columns[f"{WIDE_SUBTASKS * factor:,} subtasks"] = {"Barrierscope": window(url)}
            if factor <= 5:
                ours, (theirs, sort_ms) = column["Barrierscope"], web_ui(url)
                column["Flink's Web UI"] = theirs
                column["Ratio"] = (
                    f"{theirs.seconds / ours.seconds:.1f} times, 1/{theirs.mebibytes / ours.mebibytes:.1f}"
                )
                column["The Web UI sorts one operator in"] = f"{sort_ms:.0f} ms"
    for operators, parallelism in ((200, 8), (3, 4096)):
        with serving(SYNTHETIC, operators, parallelism) as url:
            columns[f"{operators} by {parallelism:,}"] = {"Barrierscope": window(url)}
    columns["No source"] = {"Barrierscope": window()}
    print_table("URL to the full timeline", columns)


def latency() -> None:
    with replaying(WIDE, "--latency-ms", LATENCY_MS) as url:
        seconds = window(url).seconds
        requests = json.load(urllib.request.urlopen(f"{url}/requests")) / RUNS
    least = math.ceil(requests / REQUESTS_IN_FLIGHT) * LATENCY_MS / 1000
    figures = {
        "Requests": f"{requests:.0f}",
        "Least possible": f"{least:.2f} s",
        "To the window": f"{seconds:.2f} s, {seconds / least:.2f} times that",
    }
    print_table(f"With {LATENCY_MS} ms of latency", {f"{WIDE_SUBTASKS:,} subtasks": figures})


def recordings() -> None:
    columns = {}
    for shape in (
        Shape(4, 513, 10),
        Shape(4, 513, 10_000),
        Shape(200, 8, 10),
        Shape(200, 8, 10_000),
        Shape(3, 4096, 1_000),
        Shape(4, 6, 100_000),
    ):
        file, rows = shape.recording(), math.prod(shape)
        columns[str(shape)] = {
            "Window, with the verdict": window(file),
            "`check`": measure("check", file),
            "`compare`": measure("compare", file, file),
            "`snapshot`": measure("snapshot", file, "-o", WORK / "copy", "--force", runs=1),
            "`export`": measure("export", file, runs=1),
            "File": f"{file.stat().st_size / 2**20:,.0f} MiB, {file.stat().st_size / rows:.0f} B a row",
        }
    print_table("Checkpoints, operators by parallelism", columns)


def disk() -> None:
    with replaying(WIDE_WITH_STATE) as url:
        measure("snapshot", url, "-o", WORK / "copy", "--force", runs=1)
    rows = subprocess.check_output([PROGRAM, "export", WORK / "copy"]).count(b",acknowledged,")
    with contextlib.closing(sqlite3.connect(WORK / "copy")) as database:
        (answer_bytes,) = database.execute("SELECT sum(length(body)) FROM answers WHERE checkpoint_id").fetchone()
    figures = {
        "Checkpoints' answers": f"{answer_bytes / rows:.1f}",
        "The whole file": f"{(WORK / 'copy').stat().st_size / rows:.1f}",
    }
    print_table("Bytes a row", {"A real job with state": figures})


def cpu_share(process: subprocess.Popen[str], seconds: int) -> str:
    def cpu_seconds() -> float:
        user_ticks, system_ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
        return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")

    time.sleep(8)
    before = cpu_seconds()
    time.sleep(seconds)
    return f"{(cpu_seconds() - before) / seconds:.1%} of a core"


def recorder() -> None:
    figures, file = {}, WORK / "growing"
    file.unlink(missing_ok=True)
    with serving(SYNTHETIC, 4, 513) as url, running(PROGRAM, "record", url, "-o", file) as process:
        figures["`record`, at a 10 s interval"] = cpu_share(process, 70)
    with replaying(WIDE) as url, running(PROGRAM, url) as process:
        figures["A window while nothing changes"] = cpu_share(process, 30)
    file.unlink()
    with serving(SYNTHETIC, 4, 513, "--rush", 200) as url, running(PROGRAM, "record", url, "-o", file) as process:
        for count in (1_000, 5_000, 10_000):
            while process.poll() is None and recorded_checkpoints(file) < count:
                time.sleep(2)
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            figures[f"`record` after {count:,} checkpoints"] = f"{pages * os.sysconf('SC_PAGE_SIZE') / 2**20:.0f} MiB"
    file.unlink()
    print_table("Recording", {f"{WIDE_SUBTASKS:,} subtasks": figures})


def recorded_checkpoints(file: Path) -> int:
    if not file.exists():
        return 0
    with contextlib.closing(sqlite3.connect(file, timeout=60)) as database:
        return database.execute("SELECT count(*) FROM digests").fetchone()[0]


def frames() -> None:
    def timed(source: object) -> dict[str, object]:
        lines = subprocess.check_output([bench_program(), str(source)], text=True).splitlines()
        return dict(line.split("\t") for line in lines)

    shapes = (Shape(20, 513, 10), Shape(25, 4096, 10), Shape(4, 6, 100_000), Shape(200, 8, 10_000))
    columns = {str(shape): timed(shape.recording()) for shape in shapes}
    with serving(SYNTHETIC, 4, 513) as url:
        columns["Live"] = timed(url)
    print_table("Milliseconds", columns)


def bench_program() -> str:
    """Builds everything, and returns the program that times frames."""
    command = [
        "cargo",
        "build",
        "-q",
        "--release",
        "--bins",
        "--examples",
        "--bench",
        "frames",
        "--message-format=json",
    ]
    built = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    return next(item["executable"] for item in built if item.get("executable") and item["target"]["name"] == "frames")


PARTS = {part.__name__: part for part in (peer, latency, recordings, disk, recorder, frames)}


def main(names: Sequence[str]) -> None:
    bench_program()
    WORK.mkdir(exist_ok=True)
    if "peer" in names and not all(map(shutil.which, ("chromium", "node", "npm"))):
        sys.exit("The peer needs chromium, node and npm. Install them, or name the other parts.")
    with tempfile.TemporaryDirectory() as settings:
        os.environ["BARRIERSCOPE_CONFIG_DIR"] = settings
        for name in names:
            PARTS[name]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    main(parser.parse_args().only)
