"""Take thread dumps and flame graphs while a job is in its slow phase."""

import json
import re
import time
from typing import Any

from cluster import Cluster
from processes import LabError

# Idle pools are most of a dump, and say nothing.
POOL_THREAD = re.compile(r"flink-(pekko|metrics|rest|scheduler)|Flink Netty|.*-io-thread-|flink-\d|pekko|ForkJoinPool")
IDLE_FRAME = re.compile(r"\.(getTask|awaitWork|epollWait|doSelect|waitNanos|waitForNextTick)\(")
PHASE_START_SECONDS, PHASE_SECONDS, SAMPLING_SECONDS = 25, 90, 30


def is_idle(thread: dict[str, str]) -> bool:
    return bool(POOL_THREAD.match(thread["threadName"]) and IDLE_FRAME.search(thread["stringifiedThreadInfo"]))


def thread_dumps(cluster: Cluster) -> dict[str, str]:
    answers = {}
    for process in [*(f"/taskmanagers/{name}" for name in cluster.taskmanagers), "/jobmanager"]:
        dump = cluster.read(f"{process}/thread-dump")
        dump["threadInfos"] = [thread for thread in dump["threadInfos"] if not is_idle(thread)]
        answers[f"{process}/thread-dump"] = json.dumps(dump, separators=(",", ":"))
    return answers


def thread_dumps_in_phase(cluster: Cluster, frame: str) -> dict[str, str]:
    """Prefers the start of a phase, so that the sampling that follows falls inside it too."""
    start, was_outside = time.monotonic(), False
    while (waited := time.monotonic() - start) < PHASE_SECONDS:
        dumps = thread_dumps(cluster)
        is_inside = any(frame in dump for dump in dumps.values())
        if is_inside and (was_outside or waited > PHASE_START_SECONDS):
            return dumps
        was_outside = not is_inside
        time.sleep(0.7)
    raise LabError(f"no thread dump had the frame {frame}")


def flame_graphs(cluster: Cluster, vertices: list[dict[str, Any]]) -> dict[str, str]:
    """The first request starts a sampling, from which Flink then gives every type and subtask."""
    paths = {f"/jobs/{cluster.job}/vertices/{vertex['id']}/flamegraph": vertex["parallelism"] for vertex in vertices}
    # A TaskManager that hardly runs never finishes, and then Flink's "still sampling" is the evidence.
    deadline = time.monotonic() + SAMPLING_SECONDS
    while min(cluster.read(path)["endTimestamp"] for path in paths) < 0 and time.monotonic() < deadline:
        time.sleep(0.5)
    answers = {}
    for path, parallelism in paths.items():
        for query in ("", "?type=on_cpu", "?type=off_cpu", *(f"?subtaskindex={n}" for n in range(parallelism))):
            answers[path + query] = cluster.get(path + query)
    return answers


def take(cluster: Cluster, vertices: list[dict[str, Any]]) -> dict[str, str]:
    frame = cluster.scenario.slow_frame
    dumps = thread_dumps_in_phase(cluster, frame) if frame else thread_dumps(cluster)
    return dumps | flame_graphs(cluster, vertices)
