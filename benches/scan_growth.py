#!/usr/bin/env python3
"""Times the search for secrets at one size and at ten times that: long histories, many findings and many tags."""

import os
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path

from hook import path_of, source
from measure import Tool, argument_parser, git, print_header, print_row, require, take_turns
from scale import commit, digest

POLICY = {".xp-hooks.toml": 'presets = ["secrets"]\n'}
Setup = Callable[[Path, int, str], Tool]


def make_history(repository: Path, edits: list[dict[str, str]]) -> None:
    repository.mkdir()
    git(repository, "init", "-q", "--initial-branch=main")
    stream = "".join(commit("main", number, files) for number, files in enumerate([POLICY, *edits]))
    git(repository, "fast-import", "--quiet", feed=stream)
    git(repository, "gc", "-q")


def plain_edits(count: int) -> list[dict[str, str]]:
    return [{path_of(number % 200): source(number, 4)} for number in range(count)]


def scan_commits(repository: Path, count: int, binary: str) -> Tool:
    make_history(repository, plain_edits(count))
    return Tool("scan", [binary, "scan"], repository)


def scan_findings(repository: Path, count: int, binary: str) -> Tool:
    make_history(repository, [{f"{n}.py": f"fixture = 'gh{'p'}_{digest(n)[:36]}'\n"} for n in range(count)])
    return Tool("scan", [binary, "scan"], repository, exits=(1,))


def push_new_tags(repository: Path, count: int, binary: str) -> Tool:
    make_history(repository, plain_edits(count))
    git(repository, "remote", "add", "origin", "../origin.git")
    tips = git(repository, "rev-list", f"-{count}", "main").split()
    git(repository, "update-ref", "--stdin", feed="".join(f"create refs/tags/{tip:.9} {tip}\n" for tip in tips))
    lines = "".join(f"refs/tags/{tip:.9} {tip} refs/tags/{tip:.9} {'0' * 40}\n" for tip in sorted(tips))
    (repository / "pushed").write_text(lines)
    line = f"exec {shlex.quote(binary)} hook pre-push origin ../origin.git < pushed"
    return Tool("push", ["sh", "-c", line], repository)


CASES: dict[str, tuple[Setup, int]] = {
    "scan, commits": (scan_commits, 10_000),
    "scan, commits that each add a secret": (scan_findings, 500),
    "push, tags to a new remote": (push_new_tags, 300),
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=5, help="timed runs at each size (default: 5)")
    options = parser.parse_args()
    binary = require(options.binary)

    print_header("Work", "Count", "Time", "At ten times the count", "Growth")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"HOME": scratch, "GIT_CONFIG_NOSYSTEM": "1"}
        for name, (setup, count) in CASES.items():
            small, large = (setup(Path(scratch, f"{setup.__name__}{n}"), n, binary) for n in (count, 10 * count))
            take_turns([small, large], options.runs)
            times = (f"{tool.median * 1000:.0f} ms" for tool in (small, large))
            print_row(name, f"{count:,}", *times, f"{large.median / small.median:.1f}x")


if __name__ == "__main__":
    main()
