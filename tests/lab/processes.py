"""Child processes that end with the lab."""

import contextlib
import http.client
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Process = subprocess.Popen[bytes]
Command = Sequence[str | Path]

# The kernel then ends the child even if the lab is killed outright.
WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"] if shutil.which("setpriv") else []
NO_ANSWER = (OSError, http.client.HTTPException)
PATIENCE_SECONDS = 180
# The lab's JVMs live for minutes on few cores, and their logs must not name this machine's user.
JVM_OPTIONS = ["-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-Duser.name=flink"]
handed_out: set[int] = set()


class LabError(Exception):
    """Something that the lab needs did not happen."""


class Processes(contextlib.ExitStack):
    """Owns a temporary folder, and every process that works in it."""

    def __init__(self) -> None:
        super().__init__()
        self.dir = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="flink-lab-")))
        self.env = {**os.environ, "HADOOP_USER_NAME": "flink", "LC_ALL": "C.UTF-8"}
        # To the kernel the parent is a thread, so all children come from one that lasts.
        self.parent = self.enter_context(ThreadPoolExecutor(1))

    def start(self, command: Command, output: Path, env: dict[str, str] | None = None) -> Process:
        with output.open("w") as file:
            process = self.parent.submit(
                subprocess.Popen,
                [*WITH_PARENT, *command],
                cwd=self.dir,
                env={**self.env, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=subprocess.STDOUT,
            ).result()
        self.callback(end, process)
        return process

    def run(self, command: Command) -> str:
        """Return its standard output, or fail with all that it said."""
        done = subprocess.run(
            [*WITH_PARENT, *command],
            cwd=self.dir,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise LabError(f"a command failed:\n{done.stdout}{done.stderr}")
        return done.stdout


def end(process: Process) -> None:
    process.kill()
    process.wait()


def free_port() -> int:
    """One that has not been handed out before, since its user may not have bound it yet."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = server.getsockname()[1]
        if port not in handed_out:
            handed_out.add(port)
            return port


def wait_for(ready: Callable[[], object], what: str, *needed: tuple[Process, Path]) -> None:
    """Gives up at once, with its output, when one of the `needed` processes has ended."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(*NO_ANSWER):
            if ready():
                return
        for process, output in needed:
            if process.poll() is not None:
                raise LabError(f"a process ended while waiting for {what}:\n{output.read_text()[-4000:]}")
        time.sleep(0.5)
    raise LabError(f"gave up waiting for {what}")
