#!/usr/bin/env python3
"""Times the installed pre-commit hook with one empty check beside prek with one empty hook."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from hook import Case, path_of, publish, source, write
from measure import Tool, argument_parser, git, print_header, print_row, private_home, require

POLICY = 'presets = ["secrets"]\n\n[command.checks.empty]\nrun = "true"\n'
CASES = {"small": Case(files=200, edits=6), "large": Case(files=30_000, edits=6)}


def stage_change(repository: Path, case: Case, binary: str, env: dict[str, str]) -> None:
    """Puts the check on the base, then stages a small change on a branch."""
    write(repository, {".xp-hooks.toml": POLICY})
    git(repository, "add", ".xp-hooks.toml", env=env)
    git(repository, "commit", "-q", "-m", "Add a check", env=env)
    git(repository, "push", "-q", "origin", "main", env=env)
    subprocess.run([binary, "install"], cwd=repository, env=env, check=True, stdout=subprocess.DEVNULL)
    git(repository, "checkout", "-qb", "work", env=env)
    edits = {path_of(number): source(number, 32) for number in range(0, 30 * case.edits, 30)}
    write(repository, edits)
    git(repository, "add", "--", *edits, env=env)


def measure(repository: Path, runs: int, env: dict[str, str]) -> tuple[Tool, Tool]:
    shim = repository / git(repository, "rev-parse", "--git-path", "hooks/pre-commit", env=env).strip()
    ours = Tool("xp-hooks", [str(shim)], repository, env=env)
    prek = Tool("prek", [require("prek"), "run"], repository, env=env)
    for _ in range(1 + runs):
        ours.seconds.append(ours.run())
        # A remembered pass would spare the next run its check. This also fails if the check did not run.
        shutil.rmtree(repository / ".git/xp-hooks/passes")
        prek.seconds.append(prek.run())
    # The first turn warms the file cache.
    del ours.seconds[0], prek.seconds[0]
    return ours, prek


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=50, help="timed runs of each tool (default: 50)")
    parser.add_argument("--case", choices=CASES, action="append", help="default: both")
    options = parser.parse_args()
    binary = require(options.binary)

    print_header("Change", "xp-hooks, empty check", "prek, empty hook", "Against prek")
    with tempfile.TemporaryDirectory() as scratch:
        env = private_home(Path(scratch))
        for name in dict.fromkeys(options.case or CASES):
            case, repository = CASES[name], Path(scratch, name)
            publish(repository, case, env)
            stage_change(repository, case, binary, env)
            ours, prek = tools = measure(repository, options.runs, env)
            print_row(
                f"{case.edits} of {case.files:,} files",
                *(f"{tool.median * 1000:.1f} ms" for tool in tools),
                f"{prek.median / ours.median:.1f}x",
            )


if __name__ == "__main__":
    main()
