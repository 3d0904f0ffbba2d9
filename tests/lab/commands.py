"""What is done to a running cluster: a scenario's faults, and the commands of its timeline and of standard input."""

import os
import signal
import threading
import time
import traceback
from collections.abc import Callable

from cluster import Cluster
from processes import LabError, Process
from scenario import Scenario


def in_background(work: Callable[[], None]) -> None:
    """A failure ends the lab, because a run without its fault would pass for a result."""

    def guarded() -> None:
        try:
            work()
        except Exception:
            traceback.print_exc()
            stop_lab()

    threading.Thread(target=guarded, daemon=True).start()


def stop_lab() -> None:
    os.kill(os.getpid(), signal.SIGTERM)


def pause_forever(process: Process, stopped: float, running: float) -> None:
    while process.poll() is None:
        time.sleep(running)
        process.send_signal(signal.SIGSTOP)
        time.sleep(stopped)
        process.send_signal(signal.SIGCONT)


class Commands:
    def __init__(self, cluster: Cluster, scenarios: dict[str, Scenario]) -> None:
        self.cluster, self.scenarios = cluster, scenarios
        self.timelines_over = threading.Event()

    def submit(self, scenario: Scenario) -> None:
        self.cluster.submit(scenario)
        for name, speed in scenario.storage_speed.items():
            self.do(f"storage-speed {name} {speed}")
        for name, (stopped, running) in scenario.pause.items():
            process = self.cluster.taskmanagers[name]
            threading.Thread(target=pause_forever, args=(process, stopped, running), daemon=True).start()
        savepoint = [] if scenario.savepoint_at is None else [(scenario.savepoint_at, "savepoint")]
        in_background(lambda: self.follow([*scenario.timeline, *savepoint]))

    def follow(self, timeline: list[tuple[float, str]]) -> None:
        start = time.monotonic()
        for seconds, command in sorted(timeline, key=lambda step: step[0]):
            if self.timelines_over.wait(start + seconds - time.monotonic()):
                return
            self.do(command)

    def do(self, command: str) -> str:
        """Return the answer, once it is done."""
        cluster = self.cluster
        match cluster.expand(command).split():
            case ["submit", name]:
                self.submit(self.scenarios[name])
            case ["restart-jobmanager"]:
                cluster.restart_jobmanager()
            case ["failover"]:
                cluster.fail_over()
            case ["kill", name]:
                cluster.kill_taskmanager(name)
            case ["start", name]:
                cluster.start_taskmanager(name)
            case ["savepoint", *folder]:
                cluster.savepoint(*folder)
            case ["storage-speed", name, speed]:
                (cluster.dir / name / "throttle").write_text(speed)
            case ["dfsadmin", *arguments]:
                cluster.service("hdfs").dfsadmin(arguments)
            case ["kafka-configs", *arguments]:
                cluster.service("kafka").configs(arguments)
            case ["produce", topic, *words]:
                cluster.service("kafka").produce(topic, " ".join(words))
            case ["jar"]:
                return str(cluster.build_jar())
            case [unknown, *_]:
                raise LabError(f"no such command: {unknown}")
        return f"{cluster.url} {cluster.job}"

    def obey(self) -> None:
        """Answer each command on standard input with one line, and stop the lab when it closes."""
        # Not sys.stdin, whose lock a daemon thread must not hold when the program ends.
        for line in open(0, closefd=False):
            print(self.do(line), flush=True)
        stop_lab()
