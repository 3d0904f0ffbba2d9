"""Keep a cluster's REST answers in a form that can be committed."""

import contextlib
import gzip
import json
import re
import socket
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any
from urllib.parse import quote

import stacks
from cluster import Cluster
from install import CACHE, HERE
from processes import NO_ANSWER
from replay import CURRENT_LOG

TASK_METRICS = (
    "busyTimeMsPerSecond,backPressuredTimeMsPerSecond,idleTimeMsPerSecond,numRecordsInPerSecond,numRecordsOutPerSecond"
)
SUBTASK_METRICS = re.compile(
    r"\d+\.(mailboxLatencyMs_max|mailboxQueueSize|checkpoint\w+|numRecords(In|Out)PerSecond|\w+TimeMsPerSecond"
    r"|.*\.(current(Input|Output)Watermark|pendingRecords))"
)
# What a capture with stacks holds, and one of its fix. Kafka's client has hundreds more, of which only the lag is kept.
CAUSE_METRICS = re.compile(
    r"(?!.*KafkaConsumer).*([wW]atermark|pending|Lag|IdleTime|mailbox|Timers|Time(Ms)?(PerSecond)?$|BackPressure|numRecords"
    r"|checkpoint|[bB]uffers\.|Offset$|rocksdb|[cC]ommittables|split).*|.*records-lag(-max)?"
)
# A metric is asked for by its name for each subtask, and Flink's server refuses a long request.
MAX_SUBTASKS_WITH_METRICS, MAX_QUERY = 16, 3000


def portable(text: str, cluster: Cluster) -> str:
    """Replace this machine's folders and name."""
    folders = {cluster.dir: "/data/flink", CACHE: "/opt/flink", HERE: "/opt/lab"}
    for folder, neutral in folders.items():
        text = text.replace(str(folder), neutral)
    # Whole words only: the home folder may be /root, and the machine may be called vm.
    text = re.sub(rf"(?<![\w/]){re.escape(str(Path.home()))}(?![\w-])", "/home/flink", text)
    return re.sub(rf"(?<![\w.-]){re.escape(socket.gethostname())}(?![\w.-])", "localhost", text)


class Capture:
    """The last answer to each REST path."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.job = cluster, f"/jobs/{cluster.job}"
        self.answers: dict[str, str] = {}
        self.settled: set[str] = set()

    def keep(self, path: str) -> Any:
        # A JobManager that is failing over does not answer at all.
        with contextlib.suppress(*NO_ANSWER):
            self.answers[path] = portable(self.cluster.get(path), self.cluster)
        return json.loads(self.answers.get(path, "{}"))

    def run(self, seconds: int) -> None:
        """Follow checkpoints as they come and go, and then read everything else."""
        vertices = self.keep(self.job)["vertices"]
        deadline = time.time() + seconds
        while time.time() < deadline:
            self.follow(vertices)
            time.sleep(2)
        if self.cluster.scenario.stacks:
            self.keep_stacks(vertices)
        for path in ("/config", "/overview", "/jobs", "/jobs/overview", "/jobmanager/config"):
            self.keep(path)
        for path in ("", "/config", "/plan", "/exceptions", "/checkpoints/config", "/metrics", "/jobmanager/config"):
            self.keep(self.job + path)
        self.keep(f"{self.job}/metrics?get=numRestarts")
        for vertex in vertices:
            self.keep_vertex(vertex)
        taskmanagers = self.keep("/taskmanagers")["taskmanagers"]
        for process in ["/jobmanager"] + [f"/taskmanagers/{taskmanager['id']}" for taskmanager in taskmanagers]:
            self.keep(process)
            names = [
                metric["id"] for metric in self.keep(f"{process}/metrics") if metric["id"].startswith("Status.JVM")
            ]
            self.keep(f"{process}/metrics?get={','.join(names).replace(' ', '%20')}")
        self.keep_checkpoints()
        self.keep_logs()

    def keep_stacks(self, vertices: list[dict[str, Any]]) -> None:
        """Checkpoints and metrics are followed meanwhile, since the slow phase may be long in coming."""
        with ThreadPoolExecutor(1) as pool:
            taken = pool.submit(stacks.take, self.cluster, vertices)
            while wait([taken], timeout=2).not_done:
                self.follow(vertices)
        self.answers |= {path: portable(text, self.cluster) for path, text in taken.result().items()}

    def follow(self, vertices: list[dict[str, Any]]) -> None:
        self.keep_checkpoints()
        for vertex in vertices:
            self.keep(f"{self.job}/vertices/{vertex['id']}/backpressure")

    def keep_checkpoints(self) -> None:
        for entry in self.keep(f"{self.job}/checkpoints").get("history", []):
            path = f"{self.job}/checkpoints/details/{entry['id']}"
            if path not in self.settled:
                details = self.keep(path)
                for vertex in details.get("tasks", {}):
                    self.keep(f"{path}/subtasks/{vertex}")
                if details.get("status") == "COMPLETED":
                    self.settled.add(path)

    def keep_vertex(self, vertex: dict[str, Any]) -> None:
        base = f"{self.job}/vertices/{vertex['id']}"
        for path in ("", "/subtasktimes", "/taskmanagers", "/backpressure", "/watermarks"):
            self.keep(base + path)
        if self.cluster.scenario.has_all_metrics:
            for path in (f"{base}/metrics", f"{base}/subtasks/metrics"):
                self.keep_metrics(path, self.keep(path), CAUSE_METRICS)
            return
        self.keep(f"{base}/subtasks/metrics?get={TASK_METRICS}")
        self.keep(f"{base}/subtasks/metrics?get=mailboxLatencyMs_max")
        if vertex["parallelism"] <= MAX_SUBTASKS_WITH_METRICS:
            self.keep_metrics(f"{base}/metrics", self.cluster.read(f"{base}/metrics"), SUBTASK_METRICS)

    def keep_metrics(self, path: str, listed: list[dict[str, str]], wanted: re.Pattern[str]) -> None:
        names = sorted(filter(wanted.fullmatch, (metric["id"] for metric in listed)))
        for query in textwrap.wrap(" ".join(map(quote, names)), MAX_QUERY, break_on_hyphens=False):
            self.keep(f"{path}?get={query.replace(' ', ',')}")

    def keep_logs(self) -> None:
        """Each is kept as a JSON string, so that every entry of a capture is JSON."""
        listing = self.cluster.read("/jobmanager/logs")
        for log in listing["logs"]:
            path = "/jobmanager/log" if log["name"] == CURRENT_LOG else f"/jobmanager/logs/{log['name']}"
            text = portable(self.cluster.get(path), self.cluster)
            self.answers[path], log["size"] = json.dumps(text), len(text.encode())
        self.answers["/jobmanager/logs"] = json.dumps(listing, separators=(",", ":"))

    def write(self, file: Path) -> None:
        entries = [{"path": path, "json": text} for path, text in self.answers.items()]
        file.write_bytes(gzip.compress(json.dumps({"archive": entries}).encode()))
