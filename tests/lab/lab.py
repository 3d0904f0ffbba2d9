#!/usr/bin/env python3
"""Run a real Apache Flink cluster on loopback, plant a fault in a job, and capture its REST answers."""

import argparse
import contextlib
import gzip
import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import tomllib
import urllib.error
import urllib.request
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("FLINK_LAB_CACHE", Path.home() / ".cache" / "flink-lab"))
OPENS = [
    f"--add-opens=java.base/{p}=ALL-UNNAMED" for p in ("java.lang", "java.util", "java.net", "java.nio", "sun.nio.ch")
]
TASK_METRICS = (
    "busyTimeMsPerSecond,backPressuredTimeMsPerSecond,idleTimeMsPerSecond,numRecordsInPerSecond,numRecordsOutPerSecond"
)


def classpath(version: str) -> str:
    """Install Flink from its makers' PyPI package, and compile the lab's classes against it."""
    home = CACHE / version
    if not (home / "lib").exists():
        with tempfile.TemporaryDirectory() as tmp:
            subprocess.run(
                [
                    sys.executable,
                    "-m",
                    "pip",
                    "download",
                    "-q",
                    "--no-deps",
                    "-d",
                    tmp,
                    f"apache-flink-libraries=={version}",
                ],
                check=True,
            )
            package = next(Path(tmp).iterdir())
            (zipfile.ZipFile if package.suffix == ".whl" else tarfile.open)(package).extractall(tmp)
            home.mkdir(parents=True, exist_ok=True)
            shutil.move(next(Path(tmp).glob("**/lib/flink-dist*.jar")).parent, home / "lib")
    services = home / "classes" / "META-INF" / "services"
    services.mkdir(parents=True, exist_ok=True)
    (services / "org.apache.flink.core.fs.FileSystemFactory").write_text("SlowStorage\n")
    sources = list(HERE.glob("java/*.java"))
    stamp, digest = (
        home / "classes" / "sources.sha256",
        hashlib.sha256(b"".join(f.read_bytes() for f in sorted(sources))).hexdigest(),
    )
    if not stamp.exists() or stamp.read_text() != digest:
        subprocess.run(
            [
                "javac",
                "-nowarn",
                "-proc:none",
                "--release",
                "11",
                "-cp",
                f"{home}/lib/*",
                "-d",
                home / "classes",
                *sources,
            ],
            check=True,
        )
        stamp.write_text(digest)
    return f"{home}/classes:{home}/lib/*"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Cluster(contextlib.ExitStack):
    """One JobManager and several TaskManagers, each a JVM with a loopback address of its own."""

    def __init__(self, version: str, port: int, scenario: dict[str, Any]) -> None:
        super().__init__()
        self.version, self.port, self.rpc_port, self.scenario = version, port or free_port(), free_port(), scenario
        self.url = f"http://127.0.0.1:{self.port}"
        self.java = [
            os.environ.get("FLINK_LAB_JAVA", "java"),
            *OPENS,
            "-XX:TieredStopAtLevel=1",
            "-Dfile.encoding=UTF-8",
            "-cp",
            classpath(version),
        ]

    def start(self) -> None:
        self.dir = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="flink-lab-")))
        self.start_jobmanager()
        count = self.scenario.get("taskmanagers", 3)
        self.taskmanagers = {
            f"tm-{n}": self.spawn(
                f"tm-{n}",
                "taskexecutor.TaskManagerRunner",
                {
                    "taskmanager.resource-id": f"tm-{n}",
                    "taskmanager.host": f"127.0.0.{n + 1}",
                    "taskmanager.bind-host": f"127.0.0.{n + 1}",
                },
            )
            for n in range(1, count + 1)
        }
        self.wait_for_taskmanagers()

    def start_jobmanager(self) -> None:
        self.jobmanager = self.spawn("jm", "entrypoint.StandaloneSessionClusterEntrypoint", {})

    def wait_for_taskmanagers(self) -> None:
        wait_for(
            lambda: json.loads(self.get("/overview"))["taskmanagers"] == len(self.taskmanagers), "the TaskManagers"
        )

    def restart_jobmanager(self) -> None:
        """With no high availability, its jobs are gone afterwards."""
        self.jobmanager.kill()
        self.jobmanager.wait()
        self.start_jobmanager()
        self.wait_for_taskmanagers()

    def build_jar(self) -> Path:
        jar, classes = self.dir / "lab-job.jar", CACHE / self.version / "classes"
        with zipfile.ZipFile(jar, "w") as archive:
            archive.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\nMain-Class: LabJob\n")
            for file in classes.glob("LabJob*.class"):
                archive.write(file, file.name)
        return jar

    def spawn(self, name: str, main: str, own: dict[str, Any]) -> subprocess.Popen[bytes]:
        memory = {
            "framework.heap.size": "128m",
            "framework.off-heap.size": "128m",
            "task.heap.size": "1g",
            "task.off-heap.size": "0b",
            "managed.size": "256m",
            "network.min": "1g",
            "network.max": "1g",
            "jvm-metaspace.size": "256m",
            "jvm-overhead.min": "192m",
            "jvm-overhead.max": "192m",
        }
        conf = {
            "rest.address": "127.0.0.1",
            "rest.bind-address": "127.0.0.1",
            "rest.port": self.port,
            "rest.flamegraph.enabled": "true",
            "jobmanager.rpc.address": "127.0.0.1",
            "jobmanager.bind-host": "127.0.0.1",
            "jobmanager.rpc.port": self.rpc_port,
            "jobmanager.archive.fs.dir": f"file://{self.dir}/archive",
            "state.checkpoints.dir": f"lab://{self.dir}/checkpoints",
            "state.savepoints.dir": f"file://{self.dir}/savepoints",
            "state.storage.fs.memory-threshold": "1kb",
            "io.tmp.dirs": self.dir,
            "web.tmpdir": self.dir,
            "taskmanager.numberOfTaskSlots": self.scenario.get("slots", 2),
            "taskmanager.cpu.cores": 1,
            **{f"taskmanager.memory.{key}": value for key, value in memory.items()},
            **self.scenario.get("cluster", {}),
            **own,
        }
        home = self.dir / name
        home.mkdir(exist_ok=True)
        file = "flink-conf.yaml" if self.version.startswith("1.") else "config.yaml"
        (home / file).write_text("".join(f"{key}: {value}\n" for key, value in conf.items()))
        (home / "log4j.properties").write_text(
            f"rootLogger.level=INFO\nrootLogger.appenderRef.f.ref=F\nappender.f.name=F\nappender.f.type=File\nappender.f.fileName={home}/flink.log\n"
            "appender.f.layout.type=PatternLayout\nappender.f.layout.pattern=%d{yyyy-MM-dd HH:mm:ss,SSS} %-5p %-60c %x - %m%n\n"
        )
        offset = self.scenario.get("clock_offset", {}).get(name)
        clock = (
            {
                "LD_PRELOAD": "/usr/$LIB/faketime/libfaketimeMT.so.1",
                "FAKETIME": offset,
                "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            }
            if offset
            else {}
        )
        process = subprocess.Popen(
            [
                *self.java,
                "-Xmx2g",
                f"-Dlab.throttle={home}/throttle",
                f"-Dlog.file={home}/flink.log",
                f"-Dlog4j.configurationFile={home}/log4j.properties",
                f"org.apache.flink.runtime.{main}",
                "--configDir",
                home,
            ],
            stdout=(home / "flink.out").open("w"),
            stderr=subprocess.STDOUT,
            env={**os.environ, **clock},
        )
        self.callback(lambda: (process.kill(), process.wait()))
        return process

    def get(self, path: str, method: str = "GET", body: bytes | None = None) -> str:
        request = urllib.request.Request(
            self.url + path, method=method, data=body, headers={"Content-Type": "application/json"}
        )
        return urllib.request.urlopen(request, timeout=60).read().decode()

    def portable(self, text: str) -> bytes:
        """Replace this machine's folders, so that the text can be committed."""
        return text.replace(str(self.dir), "/data/flink").replace(str(CACHE), "/opt/flink").encode()

    def submit(self) -> None:
        options = {
            "execution.target": "remote",
            "rest.address": "127.0.0.1",
            "rest.port": self.port,
            **self.scenario.get("job", {}),
        }
        name = self.scenario.get("name", "orders")
        main, parts = (
            ("SqlJob", self.scenario["sql"]) if "sql" in self.scenario else ("LabJob", self.scenario["stages"])
        )
        self.job = subprocess.run(
            [*self.java, main, name, *(f"-D{k}={v}" for k, v in options.items()), *parts],
            check=True,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "LC_ALL": "C.UTF-8"},
        ).stdout.split()[-1]
        wait_for(lambda: json.loads(self.get(f"/jobs/{self.job}"))["state"] == "RUNNING", "the job")

    def cancel_and_archive(self) -> Path:
        """Cancel the job, and return the archive that Flink writes of it."""

        def written() -> Path | None:
            return next((f for f in self.dir.glob(f"archive/**/{self.job}") if f.is_file()), None)

        self.get(f"/jobs/{self.job}?mode=cancel", "PATCH")
        wait_for(written, "the archive")
        time.sleep(2)
        return written()

    def serve_history(self) -> None:
        """Start a HistoryServer on this cluster's archives; `url` then names it."""
        port = free_port()
        self.spawn(
            "history",
            "webmonitor.history.HistoryServer",
            {
                "historyserver.web.address": "127.0.0.1",
                "historyserver.web.port": port,
                "historyserver.web.tmpdir": self.dir / "history-web",
                "historyserver.archive.fs.dir": f"file://{self.dir}/archive",
            },
        )
        self.url = f"http://127.0.0.1:{port}"
        wait_for(lambda: json.loads(self.get("/jobs/overview"))["jobs"], "the HistoryServer")

    def plant_faults(self) -> None:
        for name, speed in self.scenario.get("storage_speed", {}).items():
            (self.dir / name / "throttle").write_text(str(speed))
        for name, (stopped, running) in self.scenario.get("pause", {}).items():
            threading.Thread(
                target=pause_forever, args=(self.taskmanagers[name], stopped, running), daemon=True
            ).start()
        if "savepoint_at" in self.scenario:
            timer = threading.Timer(
                self.scenario["savepoint_at"], self.get, (f"/jobs/{self.job}/savepoints", "POST", b"{}")
            )
            self.callback(timer.cancel)
            timer.start()


def pause_forever(process: subprocess.Popen[bytes], stopped: float, running: float) -> None:
    while process.poll() is None:
        time.sleep(running)
        process.send_signal(signal.SIGSTOP)
        time.sleep(stopped)
        process.send_signal(signal.SIGCONT)


def wait_for(ready: Callable[[], object], what: str) -> None:
    for _ in range(240):
        with contextlib.suppress(OSError):
            if ready():
                return
        time.sleep(0.5)
    sys.exit(f"gave up waiting for {what}")


def capture(cluster: Cluster, seconds: int) -> dict[str, Any]:
    """Return the last answer to each REST path, following checkpoints as they come and go."""
    answers, job = {}, f"/jobs/{cluster.job}"

    def keep(path: str) -> Any:
        with contextlib.suppress(urllib.error.HTTPError):
            answers[path] = cluster.get(path)
        return json.loads(answers.get(path, "{}"))

    def keep_checkpoints(settled: set[str]) -> None:
        for entry in keep(f"{job}/checkpoints").get("history", []):
            path = f"{job}/checkpoints/details/{entry['id']}"
            if path not in settled:
                details = keep(path)
                for vertex in details.get("tasks", {}):
                    keep(f"{path}/subtasks/{vertex}")
                if details.get("status") == "COMPLETED":
                    settled.add(path)

    vertices = [f"{job}/vertices/{vertex['id']}" for vertex in keep(job)["vertices"]]
    settled, deadline = set(), time.time() + seconds
    while time.time() < deadline:
        keep_checkpoints(settled)
        for vertex in vertices:
            keep(f"{vertex}/backpressure")
        time.sleep(2)
    for path in ("/config", "/overview", "/jobs", "/jobs/overview", "/jobmanager/config", "/jobmanager/logs"):
        keep(path)
    for path in ("", "/config", "/plan", "/exceptions", "/checkpoints/config", "/metrics", "/jobmanager/config"):
        keep(job + path)
    for vertex in vertices:
        for path in (
            "",
            "/subtasktimes",
            "/taskmanagers",
            "/backpressure",
            "/watermarks",
            f"/subtasks/metrics?get={TASK_METRICS}",
        ):
            keep(vertex + path)
    for process in ["/jobmanager"] + [f"/taskmanagers/{tm['id']}" for tm in keep("/taskmanagers")["taskmanagers"]]:
        keep(process)
        names = [m["id"] for m in keep(f"{process}/metrics") if m["id"].startswith("Status.JVM")]
        keep(f"{process}/metrics?get={','.join(names).replace(' ', '%20')}")
    keep_checkpoints(settled)
    return {"archive": [{"path": path, "json": text} for path, text in answers.items()]}


def obey(cluster: Cluster, scenarios: dict[str, Any]) -> None:
    """Answer each command on standard input with one line."""
    try:
        # Not sys.stdin, whose lock a daemon thread must not hold when the program ends.
        for line in open(0, closefd=False):  # noqa: SIM115
            match line.split():
                case ["submit", name]:
                    cluster.scenario = scenarios[name]
                    cluster.submit()
                    cluster.plant_faults()
                case ["restart-jobmanager"]:
                    cluster.restart_jobmanager()
                case ["jar"]:
                    print(cluster.build_jar(), flush=True)
                    continue
            print(cluster.url, cluster.job, flush=True)
    finally:
        os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", default="healthy")
    parser.add_argument("--install", action="store_true", help="only fetch Flink and compile the jobs")
    parser.add_argument("--scenarios", type=Path, default=HERE / "scenarios.toml")
    parser.add_argument("--flink", default="2.3.0")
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
    args = parser.parse_args()
    if args.install:
        classpath(args.flink)
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    scenarios = tomllib.loads(args.scenarios.read_text())
    scenario = scenarios[args.scenario]
    seconds = args.seconds or scenario.get("seconds", 40)
    with Cluster(args.flink, args.port, scenario) as cluster:
        if args.exit_with_stdin:
            threading.Thread(target=obey, args=(cluster, scenarios), daemon=True).start()
        cluster.start()
        cluster.submit()
        cluster.plant_faults()
        print(cluster.url, cluster.job, flush=True)
        if args.capture:
            args.capture.write_bytes(gzip.compress(cluster.portable(json.dumps(capture(cluster, seconds)))))
        else:
            time.sleep(seconds)
        if args.archive or args.history_seconds:
            archive = cluster.cancel_and_archive()
        if args.archive:
            args.archive.write_bytes(cluster.portable(archive.read_text()))
        if args.history_seconds:
            cluster.serve_history()
            print(cluster.url, cluster.job, flush=True)
            time.sleep(args.history_seconds)


if __name__ == "__main__":
    main()
