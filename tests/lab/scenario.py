"""A scenario file's tables. README.md explains the keys."""

import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Scenario:
    name: str = "orders"
    flink: str = "2.3.0"
    seconds: int = 40
    stages: list[str] = field(default_factory=list)
    sql: list[str] = field(default_factory=list)
    job: dict[str, Any] = field(default_factory=dict)
    cluster: dict[str, Any] = field(default_factory=dict)
    taskmanagers: int = 3
    slots: int = 2
    memory_mb: int | None = None
    services: list[str] = field(default_factory=list)
    topics: dict[str, str] = field(default_factory=dict)
    storage_speed: dict[str, int] = field(default_factory=dict)
    pause: dict[str, list[float]] = field(default_factory=dict)
    clock_offset: dict[str, str] = field(default_factory=dict)
    savepoint_at: float | None = None
    timeline: list[tuple[float, str]] = field(default_factory=list)

    @property
    def main_class(self) -> str:
        if self.sql:
            return "SqlJob"
        return "StackJob" if any(";kind=" in stage for stage in self.stages) else "LabJob"

    @property
    def needs_connector(self) -> bool:
        return "kafka" in self.services or self.main_class == "StackJob"


def load(file: Path) -> dict[str, Scenario]:
    """Other keys, such as `expect`, are for the tests that read the same file."""
    known = {key.name for key in fields(Scenario)}
    return {
        name: Scenario(**{key: value for key, value in table.items() if key in known})
        for name, table in tomllib.loads(file.read_text()).items()
    }
