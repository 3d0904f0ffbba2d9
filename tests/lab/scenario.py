"""A scenario file's tables. README.md explains the keys."""

import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

SHOP_PACKAGE = "com.example.shop"


@dataclass(frozen=True)
class Scenario:
    name: str = "orders"
    flink: str = "2.3.0"
    seconds: int = 40
    stages: list[str] = field(default_factory=list)
    sql: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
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
    debug_log: list[str] = field(default_factory=list)
    stacks: bool = False
    slow_frame: str | None = None
    fixes: str | None = None

    @property
    def main_class(self) -> str:
        if self.sql:
            return "SqlJob"
        if self.settings:
            return f"{SHOP_PACKAGE}.ShopJob"
        return "StackJob" if any(";kind=" in stage for stage in self.stages) else "LabJob"

    @property
    def arguments(self) -> list[str]:
        settings = [f"{key}={value}" for key, value in self.settings.items()]
        return self.sql or settings or self.stages

    @property
    def has_all_metrics(self) -> bool:
        return self.stacks or self.fixes is not None

    @property
    def needs_shop(self) -> bool:
        return any(SHOP_PACKAGE in text for text in (self.main_class, *self.sql))

    @property
    def needs_connector(self) -> bool:
        return "kafka" in self.services or self.main_class == "StackJob" or self.needs_shop


def with_fix(troubled: dict[str, Any], fix: dict[str, Any]) -> dict[str, Any]:
    """The troubled scenario without its stacks, and with the fix's keys. Tables are merged."""
    merged = {key: troubled.get(key, {}) | value if isinstance(value, dict) else value for key, value in fix.items()}
    return troubled | {"stacks": False} | merged


def load(file: Path) -> dict[str, Scenario]:
    """Other keys, such as `expect`, are for the tests that read the same file."""
    known = {key.name for key in fields(Scenario)}
    tables = tomllib.loads(file.read_text())
    tables |= {name: with_fix(tables[table["fixes"]], table) for name, table in tables.items() if "fixes" in table}
    return {
        name: Scenario(**{key: value for key, value in table.items() if key in known}) for name, table in tables.items()
    }
