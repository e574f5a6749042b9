#!/usr/bin/env python3
"""Replays the `weakening` gate over each repository's latest changes, and counts what it flags."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import argument_parser, git, print_header, print_row, require

POLICY = 'presets = ["secrets"]\n[secret]\nseverity = "off"\n[weakening]\n'
GROUPS = {
    "Tests removed": {"test-removed"},
    "Skips": {"test-skipped", "test-focused", "expected-failure"},
    "Assertions": {"assertion-removed", "assertion-trivial"},
    "Suppressions": {"suppression"},
    "Settings": {"floor-lowered", "setting-loosened"},
}


def copy_with_policy(repository: Path, scratch: Path, count: int) -> list[tuple[str, str]]:
    """Rebuilds the last first-parent commits in `scratch`, with a policy. Returns each original and its copy."""
    git(scratch, "clone", "--quiet", "--bare", "--shared", str(repository.resolve()), ".")
    log = git(repository, "log", "--first-parent", "--reverse", f"--max-count={count + 1}", "--format=%H %T")
    commits = [line.split() for line in log.splitlines()]
    stream = "".join(
        "commit refs/replay\ncommitter Replay <replay@example.com> 0 +0000\ndata 0\n"
        f'M 040000 {tree} ""\nM 100644 inline .xp-hooks.toml\ndata {len(POLICY)}\n{POLICY}\n'
        for _, tree in commits
    )
    git(scratch, "fast-import", "--quiet", feed=stream)
    # The original branches would otherwise be searched for a base.
    git(scratch, "update-ref", "--stdin", feed=git(scratch, "for-each-ref", "--format=delete %(refname)", "refs/heads"))
    copies = git(scratch, "rev-list", "--reverse", "refs/replay").split()
    return [(original, copy) for (original, _), copy in zip(commits, copies, strict=True)][1:]


def replay(repository: Path, binary: str, count: int, *, show: bool) -> list[str]:
    """One row of the table."""
    flagged: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        changes = copy_with_policy(repository, Path(scratch), count)
        for original, copy in changes:
            command = [binary, "ci", "--base", f"{copy}^", "--head", copy, "--format", "json"]
            report = json.loads(subprocess.run(command, cwd=scratch, capture_output=True, check=False).stdout)
            if report["errors"]:
                sys.exit(f"{original} could not be judged: {report['errors']}")
            findings = [found for found in report["findings"] if found["code"].startswith("weakening/")]
            kinds = {found["code"].removeprefix("weakening/") for found in findings}
            flagged.update(group for group, members in GROUPS.items() if kinds & members)
            flagged["any"] += bool(kinds)
            flagged["only suppressions"] += kinds == {"suppression"}
            for found in findings if show else []:
                print(original[:8], found["code"], found["path"], found["message"], sep="\t", file=sys.stderr)
    return [str(len(changes)), *(str(flagged[group]) for group in ["any", "only suppressions", *GROUPS])]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("repositories", metavar="REPOSITORY", type=Path, nargs="+")
    parser.add_argument("--commits", type=int, default=500, help="first-parent commits of each (default: 500)")
    parser.add_argument("--show", action="store_true", help="list each finding on standard error")
    options = parser.parse_args()

    print_header("Repository", "Commits", "Flagged", "Only for suppressions", *GROUPS)
    for repository in options.repositories:
        row = replay(repository, require(options.binary), options.commits, show=options.show)
        print_row(repository.resolve().name, *row)


if __name__ == "__main__":
    main()
