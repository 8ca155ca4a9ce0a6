"""packaging/publish, with the real npm against a registry on loopback, and a stand-in for cargo."""

import io
import json
import os
import subprocess
import sys
import tarfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import pytest

NAMES = ["claude-conform-linux-x64", "claude-conform"]
CARGO = """#!/bin/sh
if [ "$1" = publish ]; then echo published >> "$0.log"; fi
[ -f "$0.log" ] || { echo 'error: could not find it' >&2; exit 101; }
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for cargo is a shell script")


class Registry(HTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.packages: dict[str, bytes] = {}
        self.refused: set[str] = set()

    def publish(self, step: str) -> "subprocess.CompletedProcess[str]":
        host = f"//127.0.0.1:{self.server_port}/"
        (self.folder / ".npmrc").write_text(f"registry=http:{host}\n{host}:_authToken=dummy\nupdate-notifier=false")
        env = {"HOME": str(self.folder), "PATH": f"{self.folder}{os.pathsep}{os.environ['PATH']}"}
        command = [sys.executable, str(Path(__file__).with_name("publish")), step, str(self.folder)]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


class Handler(BaseHTTPRequestHandler):
    server: Registry

    def answer(self, status: int, body: bytes = b"{}") -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        package = self.server.packages.get(self.path[1:])
        self.answer(200 if package else 404, package or b"{}")

    def do_PUT(self) -> None:
        name, package = self.path[1:], self.rfile.read(int(self.headers["Content-Length"]))
        if name in self.server.packages or name in self.server.refused:
            return self.answer(403)
        self.server.packages[name] = package
        self.answer(200)


@pytest.fixture
def registry(tmp_path: Path) -> Iterator[Registry]:
    for name in NAMES:
        manifest: dict[str, Any] = {"name": name, "version": "1.0.0", "optionalDependencies": {NAMES[0]: "1.0.0"}}
        entry, content = tarfile.TarInfo("package/package.json"), json.dumps(manifest).encode()
        entry.size = len(content)
        with tarfile.open(tmp_path / f"{name}.tgz", "w:gz") as archive:
            archive.addfile(entry, io.BytesIO(content))
    (tmp_path / "cargo").write_text(CARGO)
    (tmp_path / "cargo").chmod(0o755)
    with Registry(tmp_path) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_release_that_failed_halfway_is_finished_by_a_second_run(registry: Registry) -> None:
    assert "claude-conform on npm, claude-conform on crates.io" in registry.publish("ready").stderr
    registry.refused = {NAMES[1]}
    assert registry.publish("npm").returncode != 0
    assert list(registry.packages) == NAMES[:1]
    registry.refused = set()
    assert [registry.publish(step).returncode for step in ["npm", "crate", "crate", "ready"]] == [0] * 4
    assert list(registry.packages) == NAMES
    assert (registry.folder / "cargo.log").read_text() == "published\n"


def test_nothing_is_published_while_a_platform_is_missing(registry: Registry) -> None:
    (registry.folder / f"{NAMES[0]}.tgz").unlink()
    assert f"lacks the npm packages {NAMES[0]}" in registry.publish("npm").stderr
    assert not registry.packages
