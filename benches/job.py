#!/usr/bin/env python3
"""Times the generated GitHub job from a cold start: its own steps, against a package index on loopback."""

import argparse
import functools
import hashlib
import os
import re
import shutil
import sys
import tempfile
import textwrap
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from measure import Tool, git, print_header, print_row


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def unpack_program(wheel: Path, folder: Path) -> Path:
    with zipfile.ZipFile(wheel) as archive:
        program = Path(archive.extract(next(name for name in archive.namelist() if "/scripts/" in name), folder))
    program.chmod(0o755)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="as `maturin build --release` writes to target/wheels")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    wheel: Path = arguments.wheel.resolve()

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "index/xp-hooks").mkdir(parents=True)
        shutil.copy(wheel, root / "index/xp-hooks")
        server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietFiles, directory=root / "index"))
        threading.Thread(target=server.serve_forever, daemon=True).start()

        folders = [folder for folder in os.get_exec_path() if not shutil.which("xp-hooks", path=folder)]
        env = {"HOME": scratch, "PATH": os.pathsep.join([str(Path(sys.executable).parent), *folders])}
        (root / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
        origin = root / "origin"
        git(root, "init", "-q", "-b", "main", "origin", env=env)
        install = [str(unpack_program(wheel, root / "unpacked")), "install", "--ci", "github", "--preset", "secrets"]
        Tool("install", install, origin, env=env).run()
        for number in range(2):
            (origin / f"{number}.py").write_text(f"value = {number}\n")
            git(origin, "add", "-A", env=env)
            git(origin, "commit", "-qm", "Work", env=env)

        job = (origin / ".github/workflows/xp-hooks.yml").read_text()
        (get_program,) = re.findall(r"run: \|\n((?: {10}.*\n)+)", job)
        script = f"""
            export RUNNER_TEMP=$(mktemp -d -p "$PWD") GITHUB_PATH=/dev/null
            {textwrap.dedent(get_program)}
            git clone -q --no-local origin "$RUNNER_TEMP/checkout"
            "$RUNNER_TEMP/xp-hooks/bin/xp-hooks" -C "$RUNNER_TEMP/checkout" ci --base HEAD~1
        """
        env |= {
            "PIP_INDEX_URL": f"http://127.0.0.1:{server.server_port}",
            "PIP_NO_CACHE_DIR": "1",
            "XP_HOOKS_SHA256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
            "XP_HOOKS_VERSION": wheel.name.split("-")[1],
        }
        cold = Tool("the job", ["bash", "-e", "-c", script], root, env=env)
        cold.seconds = [cold.run() for _ in range(arguments.runs)]

    print_header("Wheel", "Cold job")
    print_row(f"{wheel.stat().st_size / 1e6:.1f} MB", f"{cold.median:.1f} s")


if __name__ == "__main__":
    main()
