#!/usr/bin/env python3
"""Print the licences of everything that is compiled into the program for this machine's target."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LICENCE_FILE = re.compile(r"licen[sc]e|copying|notice|unlicense|^(ofl|ufl|hack-regular)\.txt$", re.IGNORECASE)


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def licence_files(folder: Path) -> list[Path]:
    """A crate that bundles C code or fonts keeps their licences in a folder of its own."""
    files = [*folder.glob("*"), *folder.glob("*/*")]
    return sorted(f for f in files if f.is_file() and LICENCE_FILE.search(f.name) and f.suffix not in (".rs", ".toml"))


def main() -> None:
    tree = cargo("tree", "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    packages = json.loads(cargo("metadata", "--format-version", "1"))["packages"]
    lines, users = [(ROOT / "THIRD-PARTY.md").read_text("utf-8"), "## Crates\n"], defaultdict(list)
    users[(ROOT / "assets/fonts/LICENSE.txt").read_text("utf-8").strip()].append("the font Inter")
    for package in sorted(packages, key=lambda package: package["name"]):
        if (package["name"], f"v{package['version']}") in linked:
            name, authors = f"{package['name']} {package['version']}", ", ".join(package["authors"])
            lines.append(f"- {name}: {package['license']}" + (f", by {authors}" if authors else ""))
            for file in licence_files(Path(package["manifest_path"]).parent):
                users[file.read_text("utf-8", errors="replace").strip()].append(name)
    for text, names in users.items():
        lines.append(f"\n## The licence of {', '.join(dict.fromkeys(names))}\n\n{text}")
    with open(1, "w", encoding="utf-8", closefd=False) as output:
        print("\n".join(lines), file=output)


if __name__ == "__main__":
    main()
