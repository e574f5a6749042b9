#!/usr/bin/env python3
"""Times every hook and command on repositories that are each large in one way, at one size and at ten times that."""

import hashlib
import json
import random
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hook import VERDICT, path_of, source, write
from measure import Tool, argument_parser, git, print_header, print_row, private_home, require, take_turns


@dataclass
class Shape:
    files: int = 200
    commits: int = 1
    refs: int = 0
    seals: int = 0
    waivers: int = 0
    loose: bool = False
    # The work on the branch. The same amount again is staged.
    pushed_commits: int = 1
    edited_files: int = 1
    megabytes: int = 0


SHAPES: dict[str, Shape] = {"200 files": Shape()}
for tenths in (1, 10):
    SHAPES |= {
        f"{10_000 * tenths:,} files": Shape(files=10_000 * tenths),
        f"{10_000 * tenths:,} commits": Shape(commits=10_000 * tenths),
        f"push of {500 * tenths:,} commits": Shape(pushed_commits=500 * tenths),
        f"{1_000 * tenths:,} refs": Shape(commits=100, refs=1_000 * tenths),
        f"{1_000 * tenths:,}-file commit": Shape(edited_files=1_000 * tenths),
        f"{10 * tenths} MB file": Shape(megabytes=10 * tenths),
        f"{100 * tenths:,} seals": Shape(seals=100 * tenths),
        f"{100 * tenths:,} waivers": Shape(waivers=100 * tenths),
        f"{500 * tenths:,} commits, loose": Shape(commits=500 * tenths, loose=True),
    }


def digest(text: object) -> str:
    return hashlib.sha256(str(text).encode()).hexdigest()


def commit(branch: str, number: int, files: dict[str, str], parent: str = "") -> str:
    header = f"commit refs/heads/{branch}\ncommitter Dev <dev@example.com> {1_700_000_000 + 600 * number} +0000\n"
    edits = "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    return f"{header}data 4\nWork\n{parent}{edits}"


def work(shape: Shape, version: int) -> dict[str, str]:
    files = {path_of(number): source(number, 8 + version) for number in range(shape.edited_files)}
    if shape.megabytes:
        rng = random.Random(version)
        rows = (
            f"{row:>9},{rng.random():.12f},order {rng.getrandbits(40):>14},shipped\n"
            for row in range(shape.megabytes * 18_500)
        )
        files[f"data/orders{version}.csv"] = "".join(rows)
    return files


def history(shape: Shape) -> Iterator[str]:
    files = {path_of(number): source(number, 4) for number in range(shape.files)}
    files[".xp-hooks.toml"] = 'presets = ["sprint-flow"]\n'
    for number in range(shape.seals):
        record = {"version": 1, "sealed_at": "2026-01-01T00:00:00Z", "approvals": {digest(number): {}}}
        files[f".xp-hooks/seals/20260101T000000.{number:03}-{digest(-number)[:8]}-{digest(number)[:6]}.json"] = (
            json.dumps(record)
        )
    for number in range(shape.waivers):
        files[f".xp-hooks/waivers/{digest(number)[:16]}"] = f"{digest(number)[:16]} forever a revoked fixture\n"
    yield commit("main", 0, files)
    for number in range(1, shape.commits):
        yield commit("main", number, {path_of(number % 200): source(number, 4)})
    evidence = {
        ".sprint-state/delphi-reviewed.json": json.dumps(VERDICT),
        ".sprint-state/feedback-log.md": "Learned.\n",
    }
    if shape.waivers:
        # A finding, so that the waivers are read.
        evidence["src/fixture.py"] = f"fixture = 'gh{'p'}_{digest(0)[:36]}'\n"
    yield commit("work", shape.commits, evidence | work(shape, 0), "from refs/heads/main\n")
    for number in range(1, shape.pushed_commits):
        yield commit("work", shape.commits + number, {path_of(number % 200): source(number, 5)})


def build(repository: Path, shape: Shape, binary: str, env: dict[str, str]) -> None:
    def run(*arguments: str, feed: str | None = None) -> str:
        return git(repository, *arguments, env=env, feed=feed)

    repository.mkdir()
    run("init", "-q", "--initial-branch=work")
    run(
        "-c",
        f"fastimport.unpackLimit={10**9 if shape.loose else 0}",
        "fast-import",
        "--quiet",
        feed="".join(history(shape)),
    )
    run("remote", "add", "origin", "../origin.git")
    run("update-ref", "refs/remotes/origin/main", "main")
    names = (
        f"refs/tags/v{number}" if number % 2 else f"refs/remotes/origin/topic{number}" for number in range(shape.refs)
    )
    tips = run("rev-list", "-100", "main").split()
    run("update-ref", "--stdin", feed="".join(f"create {name} {random.choice(tips)}\n" for name in names))
    if not shape.loose:
        run("gc", "-q")
    run("reset", "-q", "--hard")
    subprocess.run([binary, "install"], cwd=repository, env=env, check=True, stdout=subprocess.DEVNULL)
    if shape.waivers:
        adopt = [binary, "allow", "--all", "--reason", "a fixture"]
        subprocess.run(adopt, cwd=repository, env=env, check=True, stdout=subprocess.DEVNULL)
        run("commit", "-qm", "Waive")
    write(repository, work(shape, 1))
    run("add", "-A")
    # `git commit` brings the index's cached tree up to date before it runs a hook.
    run("write-tree")
    (repository / ".git/message").write_text("Add coupons\n")
    tip, zeros = run("rev-parse", "HEAD").strip(), "0" * 40
    (repository / ".git/refs-pushed").write_text(f"refs/heads/work {tip} refs/heads/work {zeros}\n")
    (repository / ".git/tool-call").write_text(
        json.dumps({"tool_name": "Bash", "tool_input": {"command": "git commit -am wip"}})
    )


def tools_for(repository: Path, binary: str, env: dict[str, str]) -> list[Tool]:
    """Hooks are shell scripts; each command goes through a shell too, so that the columns compare."""
    program = shlex.quote(binary)
    lines = {
        "pre-commit": ".git/hooks/pre-commit",
        "commit-msg": ".git/hooks/commit-msg .git/message",
        "pre-push": ".git/hooks/pre-push origin ../origin.git < .git/refs-pushed",
        **{name: f"{program} {name}" for name in ("ci", "check", "status", "seal", "scan", "verify", "install")},
        "guard": f"{program} guard --agent claude < .git/tool-call",
    }
    return [
        Tool(name, ["sh", "-c", f"exec {line}"], repository, env=env | {"GIT_EDITOR": ":"})
        for name, line in lines.items()
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=7, help="timed runs of each command (default: 7)")
    parser.add_argument("--shape", choices=SHAPES, action="append", help="default: all")
    parser.add_argument("--keep", type=Path, help="build the repositories here, and reuse them next time")
    options = parser.parse_args()
    binary = require(options.binary)

    home = options.keep or Path(tempfile.mkdtemp())
    env = private_home(home)
    print_header("Repository", *(tool.name for tool in tools_for(home, binary, env)), "Most memory")
    for name in options.shape or SHAPES:
        repository = home / name.replace(",", "").replace(" ", "-")
        if not repository.exists():
            build(repository, SHAPES[name], binary, env)
        tools = tools_for(repository, binary, env)
        peaks = take_turns(tools, options.runs)
        hungriest = max(peaks, key=peaks.__getitem__)
        figures = (f"{tool.median * 1000:.{1 if tool.median < 0.1 else 0}f}" for tool in tools)
        print_row(name, *figures, f"{peaks[hungriest]:.0f} MB ({hungriest})")
    if not options.keep:
        shutil.rmtree(home)


if __name__ == "__main__":
    main()
