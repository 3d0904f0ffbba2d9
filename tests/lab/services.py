"""Kafka, HDFS and ZooKeeper as their makers' own servers, and a slow HTTP service: one node each, on 127.0.0.1."""

import json
import socket
import sys
import urllib.request
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import install
from processes import JVM_OPTIONS, Command, Process, Processes, free_port, wait_for


def write_properties(file: Path, options: dict[str, Any]) -> Path:
    file.write_text("".join(f"{key}={value}\n" for key, value in options.items()))
    return file


def accepts(port: int) -> bool:
    socket.create_connection(("127.0.0.1", port), timeout=5).close()
    return True


class Service(ABC):
    name: str

    def __init__(self, processes: Processes) -> None:
        self.processes, self.port, self.home = processes, free_port(), processes.dir / self.name
        self.address = f"127.0.0.1:{self.port}"
        self.servers: list[tuple[Process, Path]] = []
        self.home.mkdir()

    @property
    def java(self) -> list[str]:
        options = [*JVM_OPTIONS, "-XX:+UseSerialGC", "-Xmx512m", f"-Djava.io.tmpdir={self.home}"]
        return ["java", *options, "-cp", f"{self.home}:{install.jars(self.name)}"]

    @abstractmethod
    def start(self) -> None: ...

    def is_ready(self) -> bool:
        return accepts(self.port)

    def flink_options(self) -> dict[str, Any]:
        return {}

    def serve(self, name: str, command: Command) -> Process:
        output = self.home / f"{name}.out"
        process = self.processes.start(command, output)
        self.servers.append((process, output))
        return process

    def wait(self) -> None:
        wait_for(self.is_ready, self.name, *self.servers)


class Http(Service):
    name = "http"

    def start(self) -> None:
        self.serve("server", [sys.executable, install.HERE / "slow_server.py", str(self.port)])


class ZooKeeper(Service):
    name = "zookeeper"

    def start(self) -> None:
        options = {
            "dataDir": self.home,
            "clientPortAddress": "127.0.0.1",
            "clientPort": self.port,
            "tickTime": 1000,
            "admin.enableServer": "false",
        }
        file = write_properties(self.home / "zoo.cfg", options)
        self.serve("server", [*self.java, "org.apache.zookeeper.server.ZooKeeperServerMain", file])

    def flink_options(self) -> dict[str, Any]:
        return {
            "high-availability.type": "zookeeper",
            "high-availability.zookeeper.quorum": self.address,
            # A dead leader holds its place this long. The default is a minute.
            "high-availability.zookeeper.client.session-timeout": "15000",
            "high-availability.zookeeper.client.tolerate-suspended-connections": "true",
        }


class Hdfs(Service):
    name = "hdfs"

    def start(self) -> None:
        self.web = f"127.0.0.1:{free_port()}"
        options = {
            "fs.defaultFS": f"hdfs://{self.address}",
            "hadoop.tmp.dir": self.home,
            "dfs.replication": 1,
            # Closing a file waits 400 ms or more by default, which is long beside the lab's intervals.
            "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 20,
            "dfs.client.block.write.locateFollowingBlock.retries": 10,
            "dfs.namenode.http-address": self.web,
            "dfs.datanode.hostname": "127.0.0.1",
            **{f"dfs.datanode.{server}address": "127.0.0.1:0" for server in ("", "ipc.", "http.")},
        }
        rows = "".join(f"<property><name>{k}</name><value>{v}</value></property>\n" for k, v in options.items())
        for file in ("core-site.xml", "hdfs-site.xml"):
            (self.home / file).write_text(f"<configuration>\n{rows}</configuration>\n")
        self.processes.env["HADOOP_CONF_DIR"] = str(self.home)
        namenode = [*self.java, "org.apache.hadoop.hdfs.server.namenode.NameNode"]
        self.processes.run([*namenode, "-format"])
        self.serve("namenode", namenode)
        self.serve("datanode", [*self.java, "org.apache.hadoop.hdfs.server.datanode.DataNode"])

    def is_ready(self) -> bool:
        url = f"http://{self.web}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState"
        with urllib.request.urlopen(url, timeout=10) as answer:
            return any(state["CapacityRemaining"] for state in json.load(answer)["beans"])

    def dfsadmin(self, arguments: list[str]) -> None:
        self.processes.run([*self.java, "org.apache.hadoop.hdfs.tools.DFSAdmin", *arguments])


class Kafka(Service):
    name = "kafka"

    def start(self) -> None:
        controller = f"127.0.0.1:{free_port()}"
        options = {
            "node.id": 1,
            "process.roles": "broker,controller",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "advertised.listeners": f"PLAINTEXT://{self.address}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": self.home / "data",
            "log.cleaner.enable": "false",
            # On busy cores the broker must not be taken for dead by its own controller.
            "broker.session.timeout.ms": 60_000,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
        }
        file = write_properties(self.home / "server.properties", options)
        self.processes.run(
            [*self.java, "kafka.tools.StorageTool", "format", "-t", "flink-lab-kafka-cluster", "-c", file]
        )
        self.serve("broker", [*self.java, "kafka.Kafka", file])

    def feed(self, java: Command, topics: dict[str, str]) -> None:
        """Create the topics, and keep writing to those that have a rate."""
        wanted = [f"name={name};{options}" for name, options in topics.items()]
        self.producer = self.serve("feed", [*java, "-Xmx128m", "KafkaFeed", self.address, *wanted])

    def wait_for_topics(self) -> None:
        wait_for(lambda: "feeding" in (self.home / "feed.out").read_text(), "the topics", *self.servers)

    def produce(self, topic: str, value: str) -> None:
        self.producer.stdin.write(f"{topic} {value}\n".encode())
        self.producer.stdin.flush()

    def configs(self, arguments: list[str]) -> None:
        self.processes.run([*self.java, "kafka.admin.ConfigCommand", "--bootstrap-server", self.address, *arguments])


SERVICES: dict[str, type[Service]] = {service.name: service for service in (Http, ZooKeeper, Hdfs, Kafka)}
