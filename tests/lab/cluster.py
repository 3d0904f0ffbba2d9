"""A Flink session cluster, and the services that its scenario asks for."""

import json
import os
import shutil
import time
import urllib.request
import zipfile
from pathlib import Path
from typing import Any

import install
from processes import JVM_OPTIONS, LabError, Process, Processes, end, free_port, wait_for
from scenario import Scenario
from services import SERVICES, Kafka, Service

OPENS = [
    f"--add-opens=java.base/{package}=ALL-UNNAMED"
    for package in ("java.lang", "java.util", "java.net", "java.nio", "sun.nio.ch")
]
LOG4J = """rootLogger.level=INFO
rootLogger.appenderRef.f.ref=F
appender.f.name=F
appender.f.type=File
appender.f.fileName=${sys:log.file}
appender.f.layout.type=PatternLayout
appender.f.layout.pattern=%d{yyyy-MM-dd HH:mm:ss,SSS} %-5p %-60c %x - %m%n
"""
FAKETIME = {
    "LD_PRELOAD": "/usr/$LIB/faketime/libfaketimeMT.so.1",
    "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    "FAKETIME_FORCE_MONOTONIC_FIX": "0",
}


class Cluster:
    """One JobManager and several TaskManagers, each a JVM with a loopback address of its own."""

    def __init__(self, processes: Processes, version: str, port: int, scenario: Scenario) -> None:
        self.processes, self.dir, self.version, self.scenario = processes, processes.dir, version, scenario
        self.port, self.rpc_port = port or free_port(), free_port()
        self.url, self.job = f"http://127.0.0.1:{self.port}", ""
        self.java = [os.environ.get("FLINK_LAB_JAVA", "java"), *OPENS, *JVM_OPTIONS, f"-Djava.io.tmpdir={self.dir}"]
        self.java += ["-cp", install.classpath(version, scenario)]
        self.services = {name: SERVICES[name](processes) for name in scenario.services}
        self.taskmanagers: dict[str, Process] = {}

    def service(self, name: str) -> Service:
        if name not in self.services:
            raise LabError(f"this needs {name} among the scenario's services")
        return self.services[name]

    def start(self) -> None:
        for service in self.services.values():
            service.start()
        for service in self.services.values():
            service.wait()
        kafka = self.services.get("kafka")
        if isinstance(kafka, Kafka):
            kafka.feed(self.java, self.scenario.topics)
        self.start_jobmanager()
        for n in range(1, self.scenario.taskmanagers + 1):
            self.start_taskmanager(f"tm-{n}")
        self.wait_for_taskmanagers()
        if isinstance(kafka, Kafka):
            kafka.wait_for_topics()

    def start_jobmanager(self) -> None:
        self.jobmanager = self.spawn("jm", "entrypoint.StandaloneSessionClusterEntrypoint", {})

    def start_taskmanager(self, name: str) -> None:
        host = f"127.0.0.{int(name.removeprefix('tm-')) + 1}"
        own = {"taskmanager.resource-id": name, "taskmanager.host": host, "taskmanager.bind-host": host}
        self.taskmanagers[name] = self.spawn(name, "taskexecutor.TaskManagerRunner", own)

    def kill_taskmanager(self, name: str) -> None:
        end(self.taskmanagers.pop(name))

    def wait_for_taskmanagers(self) -> None:
        wait_for(
            lambda: self.read("/overview")["taskmanagers"] == len(self.taskmanagers),
            "the TaskManagers",
            (self.jobmanager, self.dir / "jm" / "log" / "flink.log"),
        )

    def restart_jobmanager(self) -> None:
        """With no high availability, its jobs are gone afterwards."""
        end(self.jobmanager)
        # Flink's own logging starts a new file at each start too.
        log = self.dir / "jm" / "log" / "flink.log"
        log.replace(log.with_name("flink.log.1"))
        self.start_jobmanager()
        self.wait_for_taskmanagers()

    def fail_over(self) -> None:
        """A new JobManager at the same address, as Kubernetes gives, wins the election and recovers the job."""
        self.service("zookeeper")
        self.restart_jobmanager()
        self.wait_for_tasks()

    def options(self) -> dict[str, Any]:
        small = self.scenario.memory_mb
        network = f"{small // 8}m" if small else "1g"
        memory = {
            "framework.heap.size": "128m",
            "framework.off-heap.size": "128m",
            "task.heap.size": f"{small - 128}m" if small else "1g",
            "task.off-heap.size": "0b",
            "managed.size": "256m",
            "network.min": network,
            "network.max": network,
            "jvm-metaspace.size": "256m",
            "jvm-overhead.min": "192m",
            "jvm-overhead.max": "192m",
        }
        hdfs = self.services.get("hdfs")
        shared = f"hdfs://{hdfs.address}/flink" if hdfs else f"file://{self.dir}"
        return {
            "rest.address": "127.0.0.1",
            "rest.bind-address": "127.0.0.1",
            "rest.port": self.port,
            "rest.flamegraph.enabled": "true",
            "jobmanager.rpc.address": "127.0.0.1",
            "jobmanager.bind-host": "127.0.0.1",
            "jobmanager.rpc.port": self.rpc_port,
            "jobmanager.archive.fs.dir": f"file://{self.dir}/archive",
            "state.checkpoints.dir": f"{shared}/checkpoints" if hdfs else f"lab://{self.dir}/checkpoints",
            "state.savepoints.dir": f"{shared}/savepoints",
            "state.storage.fs.memory-threshold": "1kb",
            "io.tmp.dirs": self.dir,
            "web.tmpdir": self.dir,
            "taskmanager.numberOfTaskSlots": self.scenario.slots,
            "taskmanager.cpu.cores": 1,
            **{f"taskmanager.memory.{key}": value for key, value in memory.items()},
            **({"high-availability.storageDir": f"{shared}/ha"} if "zookeeper" in self.services else {}),
            **{key: value for service in self.services.values() for key, value in service.flink_options().items()},
            **self.scenario.cluster,
        }

    def expand(self, text: str) -> str:
        """Put each service's address where the text has its name, as in `$KAFKA`."""
        for name, service in self.services.items():
            text = text.replace(f"${name.upper()}", service.address)
        return text

    def spawn(self, name: str, main: str, own: dict[str, Any]) -> Process:
        home = self.dir / name
        (home / "log").mkdir(parents=True, exist_ok=True)
        file = "flink-conf.yaml" if self.version.startswith("1.") else "config.yaml"
        (home / file).write_text(self.expand("".join(f"{k}: {v}\n" for k, v in (self.options() | own).items())))
        loggers = (f"logger.l{n}.name={of}\nlogger.l{n}.level=DEBUG\n" for n, of in enumerate(self.scenario.debug_log))
        (home / "log4j.properties").write_text(LOG4J + "".join(loggers))
        offset = self.scenario.clock_offset.get(name)
        command = [
            *self.java,
            f"-Xmx{self.scenario.memory_mb or 2048}m",
            f"-Dlab.throttle={home}/throttle",
            f"-Dlog.file={home}/log/flink.log",
            f"-Dlog4j.configurationFile={home}/log4j.properties",
            f"org.apache.flink.runtime.{main}",
            "--configDir",
            home,
        ]
        return self.processes.start(
            command, home / "log" / "flink.out", FAKETIME | {"FAKETIME": offset} if offset else {}
        )

    def get(self, path: str, method: str = "GET", body: bytes | None = None) -> str:
        request = urllib.request.Request(
            self.url + path, method=method, data=body, headers={"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(request, timeout=60) as answer:
            return answer.read().decode(errors="replace")

    def read(self, path: str) -> Any:
        return json.loads(self.get(path))

    def submit(self, scenario: Scenario) -> None:
        options = {"execution.target": "remote", "rest.address": "127.0.0.1", "rest.port": self.port, **scenario.job}
        java = self.java
        if scenario.needs_shop:
            # Sent with the job as a user's JAR is, since a thread dump shows each frame's class loader.
            jar = shutil.make_archive(str(self.dir / "shop"), "zip", install.shop_classes(self.version))
            options["pipeline.jars"] = Path(jar).replace(self.dir / "shop.jar").as_uri()
            java = [*java[:-1], f"{java[-1]}:{self.dir}/shop.jar"]
        arguments = [scenario.name, *(f"-D{k}={v}" for k, v in options.items()), *scenario.arguments]
        kafka = [self.expand("-Dlab.kafka=$KAFKA")] if "kafka" in self.services else []
        self.job = self.processes.run([*java, *kafka, scenario.main_class, *map(self.expand, arguments)]).split()[-1]
        wait_for(lambda: self.read(f"/jobs/{self.job}")["state"] == "RUNNING", "the job")

    def wait_for_tasks(self) -> None:
        def are_running() -> bool:
            states = {vertex["status"] for vertex in self.read(f"/jobs/{self.job}")["vertices"]}
            return states - {"FINISHED"} == {"RUNNING"}

        wait_for(are_running, "the job's tasks")

    def savepoint(self, folder: str | None = None) -> None:
        """Only asks for it, since a scenario may mean it to fail."""
        self.get(f"/jobs/{self.job}/savepoints", "POST", json.dumps({"target-directory": folder}).encode())

    def build_jar(self) -> Path:
        jar = self.dir / "lab-job.jar"
        with zipfile.ZipFile(jar, "w") as archive:
            archive.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\nMain-Class: LabJob\n")
            for file in install.job_classes(self.version).glob("LabJob*.class"):
                archive.write(file, file.name)
        return jar

    def cancel_and_archive(self) -> Path:
        """Cancel the job, and return the archive that Flink writes of it."""

        def written() -> list[Path]:
            return [file for file in self.dir.glob(f"archive/**/{self.job}") if file.is_file()]

        self.get(f"/jobs/{self.job}?mode=cancel", "PATCH")
        wait_for(written, "the archive")
        time.sleep(2)
        return written()[0]

    def serve_history(self) -> None:
        """Start a HistoryServer on this cluster's archives; `url` then names it."""
        port = free_port()
        own = {
            "historyserver.web.address": "127.0.0.1",
            "historyserver.web.port": port,
            "historyserver.web.tmpdir": self.dir / "history-web",
            "historyserver.archive.fs.dir": f"file://{self.dir}/archive",
        }
        self.spawn("history", "webmonitor.history.HistoryServer", own)
        self.url = f"http://127.0.0.1:{port}"
        wait_for(lambda: self.read("/jobs/overview")["jobs"], "the HistoryServer")
