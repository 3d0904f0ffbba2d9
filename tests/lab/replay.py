#!/usr/bin/env python3
"""Serve a capture on loopback as if it were the JobManager that gave it. Prints its URL first."""

import argparse
import gzip
import itertools
import json
import mimetypes
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

CURRENT_LOG = "flink.log"


def load(file: Path) -> dict[str, str]:
    data = file.read_bytes()
    entries = json.loads(gzip.decompress(data) if file.suffix == ".gz" else data)["archive"]
    return {entry["path"]: entry["json"] for entry in entries}


def widen(answers: dict[str, str], factor: int) -> dict[str, str]:
    """Repeat every subtask `factor` times, keeping the counts consistent."""

    def grow(node: Any) -> Any:
        if isinstance(node, list):
            return [grow(item) for item in node]
        if not isinstance(node, dict):
            return node
        counts = ("parallelism", "num_subtasks", "num_acknowledged_subtasks")
        node = {key: value * factor if key in counts else grow(value) for key, value in node.items()}
        if isinstance(node.get("subtasks"), list):
            node["subtasks"] = [
                {**row, "index" if "index" in row else "subtask": n} for n, row in enumerate(node["subtasks"] * factor)
            ]
        return node

    return {path: json.dumps(grow(json.loads(text)), separators=(",", ":")) for path, text in answers.items()}


def find(answers: dict[str, str], target: str) -> str | None:
    url = urlsplit(target)
    path = url.path.removeprefix("/v1").rstrip("/")
    query = {key: values[0] for key, values in parse_qs(url.query).items()}
    if path.endswith("/flamegraph"):
        return find_flame_graph(answers, path, query)
    if "get" in query:
        return json.dumps(find_metrics(answers, path, query["get"].split(",")))
    return answers.get(path)


def find_flame_graph(answers: dict[str, str], path: str, query: dict[str, str]) -> str | None:
    kind = query.get("type", "full").lower()
    wanted = [] if kind == "full" else [f"type={kind}"]
    if "subtaskindex" in query:
        wanted.append(f"subtaskindex={query['subtaskindex']}")
    return answers.get(f"{path}?{'&'.join(wanted)}" if wanted else path)


def find_metrics(answers: dict[str, str], path: str, names: list[str]) -> list[dict[str, Any]]:
    # One unknown name empties Flink's aggregated answer. Only a capture with the list of names can tell which they are.
    if path.endswith("/subtasks/metrics") and path in answers:
        if not {metric["id"] for metric in json.loads(answers[path])}.issuperset(names):
            return []
    known = (metric for key, text in answers.items() if key.startswith(f"{path}?get=") for metric in json.loads(text))
    return [metric for metric in known if metric["id"] in names]


def find_log(answers: dict[str, str], target: str) -> str | None:
    path = urlsplit(target).path.removeprefix("/v1").rstrip("/")
    # Flink serves these two files under two names each, and a capture holds them once.
    path = {
        f"/jobmanager/logs/{CURRENT_LOG}": "/jobmanager/log",
        "/jobmanager/stdout": "/jobmanager/logs/flink.out",
    }.get(path, path)
    is_log = path == "/jobmanager/log" or path.startswith("/jobmanager/logs/")
    text = answers.get(path) if is_log else None
    # The lab keeps a log as a JSON string, and a written case as it is.
    return json.loads(text) if text and text.startswith('"') else text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--prefix", default="", help="serve under this path, as a proxy would")
    parser.add_argument("--latency-ms", type=int, default=0)
    parser.add_argument("--widen", type=int, default=1, help="multiply every vertex's parallelism")
    parser.add_argument(
        "--web-ui", type=zipfile.ZipFile, help="a flink-dist jar, to serve Flink's own Web UI over the same data"
    )
    args = parser.parse_args()
    answers = load(args.capture)
    if args.widen > 1:
        answers = widen(answers, args.widen)
    requests = itertools.count()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            earlier_requests = next(requests)
            if self.path == "/requests":
                self.reply(200, "application/json", str(earlier_requests).encode())
                return
            time.sleep(args.latency_ms / 1000)
            target = self.path.removeprefix(args.prefix) if self.path.startswith(args.prefix) else "/outside-the-prefix"
            page = "web" + ("/index.html" if target == "/" else urlsplit(target).path)
            if (log := find_log(answers, target)) is not None:
                self.reply(200, "text/plain", log.encode())
            elif (text := find(answers, target)) is not None:
                self.reply(200, "application/json; charset=UTF-8", text.encode())
            elif args.web_ui and page in args.web_ui.NameToInfo:
                self.reply(200, mimetypes.guess_type(page)[0] or "application/octet-stream", args.web_ui.read(page))
            else:
                self.reply(
                    404, "application/json; charset=UTF-8", json.dumps({"errors": [f"Not found: {target}"]}).encode()
                )

        def reply(self, status: int, kind: str, body: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", args.port), Handler)
    print(f"http://127.0.0.1:{server.server_port}{args.prefix}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
