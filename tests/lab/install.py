"""Fetch Flink and the services into the cache, and compile the lab's classes."""

import hashlib
import os
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from scenario import Scenario

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("FLINK_LAB_CACHE", Path.home() / ".cache" / "flink-lab")).resolve()
COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def cached(folder: Path, make: Callable[[Path], Path]) -> Path:
    """`make` fills a scratch folder and returns what to keep, so that an interrupted install leaves nothing."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            made = make(Path(scratch))
            try:
                made.rename(folder)
            except OSError:
                # Another lab may have finished first.
                if not folder.exists():
                    raise
    return folder


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]


def flink(version: str) -> str:
    """The jars of Flink's distribution, from its makers' PyPI package."""

    def download(scratch: Path) -> Path:
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", scratch]
        subprocess.run([*pip, f"apache-flink-libraries=={version}"], check=True, stdout=sys.stderr)
        package = next(scratch.iterdir())
        with (zipfile.ZipFile if package.suffix == ".whl" else tarfile.open)(package) as archive:
            archive.extractall(scratch)
        return next(scratch.glob("**/lib/flink-dist*.jar")).parent

    return f"{cached(CACHE / version / 'lib', download)}/*"


def jars(profile: str) -> str:
    """The jars of one profile in pom.xml."""

    def download(scratch: Path) -> Path:
        options = [f"-P{profile}", "-DincludeScope=runtime", f"-DoutputDirectory={scratch}/lib"]
        subprocess.run(["mvn", "-B", "-q", *options, COPY_DEPENDENCIES], cwd=HERE, check=True, stdout=sys.stderr)
        return scratch / "lib"

    wanted = ElementTree.parse(HERE / "pom.xml").find(f"profiles/profile[id='{profile}']")
    if wanted is None:
        sys.exit(f"pom.xml has no profile {profile}")
    return f"{cached(CACHE / f'{profile}-{digest(ElementTree.tostring(wanted))}', download)}/*"


def compiled(version: str, folder: str, against: str) -> Path:
    """Named after its sources, so that several checkouts can share the cache."""
    sources = sorted((HERE / folder).glob("*.java"))

    def javac(scratch: Path) -> Path:
        classes = scratch / "classes"
        options = ["-nowarn", "-proc:none", "--release", "11", "-cp", against, "-d", classes]
        subprocess.run(["javac", *options, *sources], check=True)
        if (classes / "SlowStorage.class").exists():
            services = classes / "META-INF" / "services"
            services.mkdir(parents=True)
            (services / "org.apache.flink.core.fs.FileSystemFactory").write_text("SlowStorage\n")
        return classes

    name = digest(against.encode(), *(source.read_bytes() for source in sources))
    return cached(CACHE / version / f"classes-{name}", javac)


def job_classes(version: str) -> Path:
    return compiled(version, "java", flink(version))


def connector(version: str) -> str:
    return jars(f"kafka-connector-{version.split('.')[0]}")


def shop_classes(version: str) -> Path:
    return compiled(version, "java/shop", f"{flink(version)}:{connector(version)}")


def classpath(version: str, scenario: Scenario | None = None) -> str:
    """What a Flink process needs to run the scenario."""
    path = f"{job_classes(version)}:{flink(version)}"
    if scenario and scenario.needs_connector:
        path += ":" + connector(version)
        path += f":{compiled(version, 'java/stack', path)}"
    if scenario and "hdfs" in scenario.services:
        path += ":" + jars("hdfs-client")
    return path


def install(version: str, scenario: Scenario) -> None:
    classpath(version, scenario)
    if scenario.needs_shop:
        shop_classes(version)
    for service in set(scenario.services) - {"http"}:
        jars(service)
