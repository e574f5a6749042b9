#!/usr/bin/env python3
"""Times the installed pre-commit hook, through its shim, beside gitleaks and prek's empty hook."""

import hashlib
import json
import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import Tool, argument_parser, git, print_header, print_row, private_home, require, take_turns

APPROVED = {"verdict": "APPROVED"}
VERDICT = {**APPROVED, "mode": "design", "consensus_ratio": 0.95, "experts": dict.fromkeys("ABC", APPROVED)}
DRAFT = "".join(f"Step {step}: price each order from the cart, and keep the total.\n" for step in range(40))

# For each preset, the files that let a commit of code pass.
EVIDENCE: dict[str, dict[str, str]] = {
    "sprint-flow": {".sprint-state/delphi-reviewed.json": json.dumps(VERDICT)},
    "secrets": {},
    "expert-panel": {
        "tasks/expert-panel-1/expert-panel-frozen-v1.md": DRAFT,
        "tasks/expert-panel-1/board.md": f"expert-panel-frozen-v1.md {hashlib.sha256(DRAFT.encode()).hexdigest()[:16]}\n",
    },
    "jj-flow": {
        ".workflow/ralph/task-1/.state/run.json": json.dumps(
            {"run_id": "task-1", "phase": "DELIVER", "gates": {"analyze": "PASS", "plan": "PASS"}}
        ),
    },
    "juanjuan": {
        ".reviewer/reviews/design-review.json": json.dumps({"verdict": "pass", "issues": []}),
        ".architect/private/reasoning.md": DRAFT,
        ".audit/events.jsonl": json.dumps({"event": "agent_spawn", "agent": "reviewer", "prompt_full": DRAFT.upper()}),
    },
    "autospec": {".autospec/runtime/config.json": "{}", ".autospec/runtime/state.json": '{"stage": "apply"}'},
}

EMPTY_HOOK = """\
repos:
  - repo: local
    hooks:
      - {id: empty, name: empty, entry: "true", language: system, pass_filenames: false}
"""


@dataclass
class Case:
    files: int
    edits: int


CASES = {"small": Case(files=200, edits=6), "large": Case(files=100_000, edits=1)}


def source(number: int, functions: int) -> str:
    rng = random.Random(number)
    words = ["order", "price", "user", "token", "cart", "key", "total", "session", "config", "item"]
    names = ["_".join(rng.sample(words, 2)) for _ in range(functions)]
    return "".join(f"def load_{name}(store):\n    return store.get('{name}', {number})\n\n\n" for name in names)


def path_of(number: int) -> str:
    return f"src/area{number // 1000}/part{number // 25 % 40}/module{number}.py"


def write(repository: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (repository / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / path).write_text(text)


def publish(repository: Path, case: Case, env: dict[str, str]) -> None:
    """A packed repository with `case.files` files checked out, and a remote that has them."""
    repository.mkdir()
    git(repository, "init", "-q", "--initial-branch=main", env=env)
    files = {path_of(number): source(number, 30 if number < 200 else 2) for number in range(case.files)}
    files[".pre-commit-config.yaml"] = EMPTY_HOOK
    stream = "commit refs/heads/main\ncommitter Dev <dev@example.com> 1700000000 +0000\ndata 5\nStart\n"
    stream += "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    git(repository, "fast-import", "--quiet", env=env, feed=stream)
    git(repository, "reset", "-q", "--hard", env=env)
    git(repository, "clone", "-q", "--bare", ".", f"{repository}.git", env=env)
    git(repository, "remote", "add", "origin", f"{repository}.git", env=env)


def stage_change(repository: Path, case: Case, preset: str, binary: str, env: dict[str, str]) -> None:
    """Puts the preset's policy on the base, then stages a small approved change on a branch."""
    git(repository, "checkout", "-qf", "main", env=env)
    install = [binary, "install", "--force", "--preset", preset]
    subprocess.run(install, cwd=repository, env=env, check=True, stdout=subprocess.DEVNULL)
    git(repository, "add", ".xp-hooks.toml", env=env)
    git(repository, "commit", "-q", "-m", f"Adopt {preset}", env=env)
    git(Path(f"{repository}.git"), "fetch", "-q", str(repository), "main:main", env=env)
    git(repository, "fetch", "-q", "origin", env=env)
    git(repository, "checkout", "-qb", f"work-{preset}", env=env)
    write(repository, EVIDENCE[preset])
    git(repository, "add", "--", *EVIDENCE[preset], ".xp-hooks.toml", env=env)
    git(repository, "commit", "-q", "--allow-empty", "-m", "Record the review", env=env)
    edits = {path_of(number): source(number, 32) for number in range(0, 30 * case.edits, 30)}
    write(repository, edits)
    git(repository, "add", "--", *edits, env=env)


def tools_for(repository: Path, env: dict[str, str]) -> list[Tool]:
    shim = repository / git(repository, "rev-parse", "--git-path", "hooks/pre-commit", env=env).strip()
    gitleaks = [require("gitleaks"), "git", "--pre-commit", "--staged", "--no-banner", "--redact"]
    return [
        Tool("xp-hooks", [str(shim)], repository, env=env),
        Tool("gitleaks", gitleaks, repository, env=env),
        Tool("prek", [require("prek"), "run"], repository, env=env),
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=50, help="timed runs of each tool (default: 50)")
    parser.add_argument("--case", choices=CASES, action="append", help="default: both")
    parser.add_argument("--preset", choices=EVIDENCE, action="append", help="default: all")
    options = parser.parse_args()
    binary = require(options.binary)

    print_header("Change", "Preset", "xp-hooks", "gitleaks", "prek, empty hook", "Against gitleaks")
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        env = private_home(home)
        for name in dict.fromkeys(options.case or CASES):
            case, repository = CASES[name], home / name
            publish(repository, case, env)
            for preset in dict.fromkeys(options.preset or EVIDENCE):
                stage_change(repository, case, preset, binary, env)
                ours, gitleaks, _ = tools = tools_for(repository, env)
                peaks = take_turns(tools, options.runs)
                print_row(
                    f"{case.edits} of {case.files:,} files",
                    preset,
                    *(f"{tool.median * 1000:.1f} ms, {peaks[tool.name]:.0f} MB" for tool in tools),
                    f"{gitleaks.median / ours.median:.1f}x",
                )


if __name__ == "__main__":
    main()
