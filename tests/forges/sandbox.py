"""A private HOME with scratch repositories, in which no xp-hooks is on PATH."""

import functools
import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
import tomllib
import unittest
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import ascii_letters, digits

PROJECT = Path(__file__).resolve().parents[2]
VERSION: str = tomllib.loads((PROJECT / "Cargo.toml").read_text())["package"]["version"]
PACKAGES = Path(os.environ["XP_HOOKS_PACKAGES"])
WHEEL = next(PACKAGES.glob("*.whl"))
PROGRAM = PROJECT / "target/debug/xp-hooks"
SECRETS_ONLY = 'presets = ["secrets"]\n'


def token() -> str:
    return "ghp" + "_" + "".join(secrets.choice(ascii_letters + digits) for _ in range(36))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def configure(job: Path, **settings: object) -> None:
    """Fills in a job's settings, as a user would."""
    for name, value in settings.items():
        text, count = re.subn(rf'XP_HOOKS_{name}: ".*"', f'XP_HOOKS_{name}: "{value}"', job.read_text())
        assert count == 1, name
        job.write_text(text)


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


class Sandbox(unittest.TestCase):
    def setUp(self) -> None:
        self.assertEqual([name for _, name in socket.if_nameindex()], ["lo"], "start this with tests/forges/run")
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.home, self.work = self.root / "home", self.root / "work"
        write(self.home / ".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
        folders = [folder for folder in os.get_exec_path() if not shutil.which("xp-hooks", path=folder)]
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(folders),
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "ACT_DISABLE_VERSION_CHECK": "1",
            "NO_COLOR": "1",
            "NPM_CONFIG_OFFLINE": "true",
            "NPM_CONFIG_UPDATE_NOTIFIER": "false",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_OFFLINE": "1",
        }

    def attempt(self, script: str, cwd: Path | None = None, **env: object) -> tuple[int, str]:
        """Runs a shell line, by default in the working repository. Returns its exit code and all that it printed."""
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=cwd or self.work,
            env=self.env | {name: str(value) for name, value in env.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        return done.returncode, done.stdout

    def sh(self, script: str, cwd: Path | None = None, **env: object) -> str:
        code, output = self.attempt(script, cwd, **env)
        self.assertEqual(code, 0, f"`{script}` printed:\n{output}")
        return output.strip()

    def assert_passed(self, result: tuple[int, str], says: str = "passed") -> None:
        self.assertTrue(result[0] == 0 and says in result[1], result[1])

    def assert_failed(self, result: tuple[int, str], says: str) -> None:
        self.assertTrue(result[0] != 0 and says in result[1], result[1])

    def start_repository(self, policy: str = SECRETS_ONLY) -> None:
        write(self.work / ".xp-hooks.toml", policy)
        self.sh("git init -q && git add -A && git commit -qm Start")

    def slip_in(self, path: str, text: str) -> str:
        """Commits a file, and all other edits, past the hooks. Returns the commit."""
        write(self.work / path, text)
        return self.sh("git add -A && git commit -q --no-verify -m Work && git rev-parse HEAD")

    def serve(self, handler: "type[BaseHTTPRequestHandler] | functools.partial[QuietFiles]") -> str:
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def serve_index(self) -> str:
        """Serves a package index that holds the wheel. Returns its URL."""
        page = self.root / "index/xp-hooks"
        page.mkdir(parents=True)
        (page / WHEEL.name).symlink_to(WHEEL)
        return self.serve(functools.partial(QuietFiles, directory=page.parent))

    def small_source(self) -> Path:
        """A repository that builds in a second to a program which says that it was built, with a tag for VERSION."""
        source = self.root / "source"
        write(source / "Cargo.toml", f'[package]\nname = "xp-hooks"\nversion = "{VERSION}"\nedition = "2024"\n')
        version, other = f'"xp-hooks {VERSION}"', '"built from source"'
        choice = f'if std::env::args().any(|word| word == "--version") {{ {version} }} else {{ {other} }}'
        write(source / "src/main.rs", f'fn main() {{ println!("{{}}", {choice}); }}\n')
        self.sh(f"cp -R {PROJECT}/{{install,action.yml,.pre-commit-hooks.yaml,pyproject.toml}} .", source)
        self.sh("cargo generate-lockfile --offline && git init -q && git add -A", source)
        self.sh(f"git commit -qm Start && git tag v{VERSION}", source)
        return source
