"""Timing shared by the benchmarks: tools take turns, and each figure is a median."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

DEFAULT_BINARY = Path(__file__).resolve().parent.parent / "target/release/xp-hooks"


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """With the one option that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--binary", type=Path, default=DEFAULT_BINARY, help="default: the release build")
    return parser


@dataclass
class Tool:
    name: str
    command: list[str]
    cwd: Path
    # Any other exit code means that the tool did not do the job, so its time would mean nothing.
    exits: tuple[int, ...] = (0,)
    env: dict[str, str] | None = None
    seconds: list[float] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def run(self, wrapper: tuple[str, ...] = ()) -> float:
        """Runs the command once, and returns its wall time."""
        with tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            code = subprocess.call(
                [*wrapper, *self.command],
                cwd=self.cwd,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
            elapsed = time.perf_counter() - start
            if code not in self.exits:
                errors.seek(0)
                sys.exit(f"{self.name} exited {code} in {self.cwd}:\n{errors.read().decode(errors='replace')}")
        return elapsed

    def peak_megabytes(self) -> float:
        """The largest resident size of the command or any one child, in a run that also warms the file cache.

        GNU time starts it, since a process started from here would inherit Python's own peak.
        """
        with tempfile.NamedTemporaryFile("r") as figure:
            self.run((require("time"), "--quiet", "--format=%M", f"--output={figure.name}"))
            return int(figure.read()) * 1024 / 1e6


def take_turns(tools: list[Tool], runs: int) -> dict[str, float]:
    """Times each tool `runs` times, and returns each one's peak memory."""
    peaks = {tool.name: tool.peak_megabytes() for tool in tools}
    for _ in range(runs):
        for tool in tools:
            tool.seconds.append(tool.run())
    return peaks


def require(program: str | Path) -> str:
    found = shutil.which(program)
    if found is None:
        sys.exit(f"cannot find {program}; see benches/README.md")
    return os.path.abspath(found)


def private_home(home: Path) -> dict[str, str]:
    """Makes `home` a HOME with a git identity and no automatic packing, and returns the environment that uses it."""
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n[gc]\nauto = 0\n")
    return {"PATH": os.environ["PATH"], "HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}


def git(repository: Path, *arguments: str, env: dict[str, str] | None = None, feed: str | None = None) -> str:
    command = ["git", "-C", str(repository), *arguments]
    done = subprocess.run(command, env=env, input=feed, text=True, capture_output=True, check=False)
    if done.returncode != 0:
        sys.exit(f"git {' '.join(arguments)} failed in {repository}:\n{done.stderr}")
    return done.stdout


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
