#!/usr/bin/env python3
"""Times what must grow no faster than its input: pushes of many tags, large documents, and `log`."""

import json
import os
import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from hook import VERDICT, path_of, source, write
from measure import Tool, argument_parser, git, print_header, print_row, require, take_turns
from scale import commit, digest

Env = dict[str, str]
# Given a new repository, a size and the environment, it fills the repository and returns the shell line to time.
Job = Callable[[Path, int, Env], str]


def history(repository: Path, commits: int, env: Env, *, reviewed: bool = False) -> list[str]:
    """Fills main with commits that each edit one file, and returns their ids, newest first."""
    files = {path_of(number): source(number, 4) for number in range(200)} | {".xp-hooks.toml": ""}
    stream = [commit("main", 0, files)]
    for number in range(1, commits + 1):
        files = {path_of(number % 20): source(number, 4)}
        if reviewed:
            files[".sprint-state/delphi-reviewed.json"] = json.dumps(VERDICT | {"summary": number})
            files[".sprint-state/feedback-log.md"] = f"Lesson {number}\n"
            seal = {"version": 1, "sealed_at": "2026-01-01T00:00:00Z", "approvals": {digest(number): {}}}
            stamp = f"20260101T0000{number // 1000:02}.{number % 1000:03}"
            files[f".xp-hooks/seals/{stamp}-{digest(-number)[:8]}-{digest(number)[:6]}.json"] = json.dumps(seal)
        stream.append(commit("main", number, files))
    git(repository, "fast-import", "--quiet", env=env, feed="".join(stream))
    git(repository, "reset", "-q", "--hard", env=env)
    git(repository, "remote", "add", "origin", "../origin.git", env=env)
    git(repository, "update-ref", "refs/remotes/origin/main", "main", env=env)
    return git(repository, "rev-list", "main", env=env).split()


def tags(line: str, command: str) -> Job:
    def job(repository: Path, size: int, env: Env) -> str:
        ids = history(repository, size, env)
        zeros = "0" * 40
        refs = (line.format(ref=f"refs/tags/v{number}", new=new, old=zeros) for number, new in enumerate(ids))
        (repository / ".git/refs-pushed").write_text("\n".join(refs) + "\n")
        return f"xp-hooks hook {command} < .git/refs-pushed"

    return job


def stage(repository: Path, preset: str, files: dict[str, str], env: Env) -> str:
    history(repository, 1, env)
    write(repository, files | {"a.py": "x = 1\n", ".git/policy.toml": f'presets = ["{preset}"]\n'})
    git(repository, "add", "-A", env=env)
    return "xp-hooks check --policy .git/policy.toml"


def verdict(repository: Path, kilobytes: int, env: Env) -> str:
    text = json.dumps(VERDICT | {"notes": [{"a": 1}] * (kilobytes * 125)}, separators=(",", ":"))
    return stage(repository, "sprint-flow", {".sprint-state/delphi-reviewed.json": text}, env)


def audit_log(repository: Path, kilobytes: int, env: Env) -> str:
    rng = random.Random(1)

    def prose(size: int) -> str:
        return " ".join(rng.choices(["cart", "price", "order", "total", "queue", "retry", "cache"], k=size // 6))

    spawns = ({"event": "agent_spawn", "agent": "reviewer", "prompt_full": prose(940)} for _ in range(kilobytes))
    files = {
        ".reviewer/reviews/design-review.json": '{"verdict": "pass"}',
        ".audit/events.jsonl": "".join(json.dumps(event) + "\n" for event in spawns),
        ".architect/private/reasoning.md": prose(kilobytes * 1000).upper(),
    }
    return stage(repository, "juanjuan", files, env)


def log(*, reviewed: bool) -> Job:
    def job(repository: Path, size: int, env: Env) -> str:
        history(repository, size, env, reviewed=reviewed)
        return "xp-hooks log"

    return job


JOBS: dict[str, tuple[Job, int]] = {
    "pre-push, tags on shipped commits": (tags("{ref} {new} {ref} {old}", "pre-push origin ../origin.git"), 300),
    "pre-receive, the same tags": (tags("{old} {new} {ref}", "pre-receive"), 300),
    "check, a verdict of small objects, in kB": (verdict, 1600),
    "check, an audit log and as much reasoning, in kB": (audit_log, 1500),
    "log, changes that pass": (log(reviewed=True), 100),
    "log, changes that are blocked": (log(reviewed=False), 100),
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each job (default: 3)")
    parser.add_argument("--keep", type=Path, help="build the repositories in this new folder, and leave them there")
    options = parser.parse_args()
    path = f"{Path(require(options.binary)).parent}{os.pathsep}{os.environ['PATH']}"

    print_header("Job", "Size", "Time and memory", "At ten times the size")
    with tempfile.TemporaryDirectory() as scratch:
        home = options.keep or Path(scratch)
        env = {"PATH": path, "HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}
        for index, (name, (job, size)) in enumerate(JOBS.items()):
            figures = []
            for times in (1, 10):
                repository = home / f"{index}-{times}"
                subprocess.run(["git", "init", "-q", "--initial-branch=main", repository], env=env, check=True)
                tool = Tool(name, ["sh", "-c", f"exec {job(repository, size * times, env)}"], repository, env=env)
                peak = take_turns([tool], options.runs)[name]
                figures.append(f"{tool.median:.2f} s, {peak:.0f} MB")
            print_row(name, f"{size:,}", *figures)


if __name__ == "__main__":
    main()
