#!/usr/bin/env python3
"""Compares the pre-commit hook of each spec-driven preset with the default's, among 1,000 old work folders."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import hook
from measure import argument_parser, git, print_header, print_row, private_home, require

DEFAULT = "sprint-flow"
PROSE = "The shopper sees the **total** of `cart`, which is priced again whenever an item changes.\n\n" * 60
BOXES = "".join(f"- [{'x' if n < 10 else ' '}] {n}. Price each kind of item, and test that\n" for n in range(40))
CRITERIA = "".join(f"{n}. WHEN an item is added THEN the cart SHALL show its total.\n" for n in range(1, 10))
SCENARIO = "The cart SHALL add.\n#### Scenario: Two items\n- **WHEN** both are added\n- **THEN** it adds\n"

# For each preset, one piece of work whose documents have about 5 kB each. ID stands for its id.
WORK: dict[str, dict[str, str]] = {
    "spec-kit": {
        "specs/ID/spec.md": f"# ID\n## User Scenarios\n{PROSE}## Requirements\nIt adds.\n## Success Criteria\nIt sells.\n",
        "specs/ID/plan.md": f"# ID\n{PROSE}",
        "specs/ID/tasks.md": f"# ID\n{BOXES}",
    },
    "openspec": {
        "openspec/changes/ID/proposal.md": f"# ID\n## Why\n{PROSE}",
        "openspec/changes/ID/specs/cart/spec.md": "# ID\n## ADDED Requirements\n"
        + "".join(f"### Requirement: Rule {n}\n{SCENARIO}" for n in range(20)),
        "openspec/changes/ID/tasks.md": f"# ID\n{BOXES}",
    },
    "kiro": {
        ".kiro/specs/ID/requirements.md": f"# ID\n{PROSE}### Requirement 1\n{CRITERIA}",
        ".kiro/specs/ID/design.md": f"# ID\n{PROSE}",
        ".kiro/specs/ID/tasks.md": f"# ID\n{BOXES}",
    },
    "superpowers": {
        "docs/superpowers/specs/2027-01-04-ID-design.md": f"# ID\n{PROSE}",
        "docs/superpowers/plans/2027-01-04-ID.md": f"# ID\n**Goal:** Totals\n\n{PROSE}### Task 1: Cart\n{BOXES}",
    },
    "gsd": {
        ".planning/phases/ID/01-01-PLAN.md": f"---\nphase: ID\n---\n<objective>\n{PROSE}</objective>\n",
        ".planning/phases/ID/01-02-PLAN.md": f"---\nphase: ID\n---\n<objective>\n{PROSE}</objective>\n",
    },
    "bmad": {
        "_bmad-output/implementation-artifacts/ID.md": f"# ID\nStatus: in-progress\n## Acceptance Criteria\n{CRITERIA}"
        f"## Tasks\n{BOXES}## Dev Notes\n{PROSE}",
    },
}


def work(preset: str, number: int) -> dict[str, str]:
    name = f"{number:04}-cart"
    return {path.replace("ID", name): text.replace("ID", name) for path, text in WORK[preset].items()}


def instructions(repository: Path, env: dict[str, str]) -> int:
    """What the installed hook runs, on its second run."""
    shim = str(repository / ".git/hooks/pre-commit")
    count = [require("valgrind"), "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    subprocess.run([shim], cwd=repository, env=env, check=True, capture_output=True)
    command = [*count, "--trace-children=yes", shim]
    report = subprocess.run(command, cwd=repository, env=env, check=True, capture_output=True, text=True).stderr
    return sum(int(found.replace(",", "")) for found in re.findall(r"I\s+refs:\s+([\d,]+)", report))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--folders", type=int, default=1000, help="old work folders (default: 1000)")
    parser.add_argument("--preset", choices=WORK, action="append", help="default: all")
    options = parser.parse_args()
    binary, case, verdict = require(options.binary), hook.CASES["small"], hook.EVIDENCE[DEFAULT]

    print_header("Preset", "Million instructions", "Against the default, same change", "Against it, no folder touched")
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        env = private_home(home)
        for preset in dict.fromkeys(options.preset or WORK):
            repository = home / preset
            hook.publish(repository, case, env)
            for number in range(options.folders):
                hook.write(repository, work(preset, number))
            git(repository, "add", "-A", env=env)
            git(repository, "commit", "-qm", "Keep the old work", env=env)
            git(repository, "repack", "-qad", env=env)
            new_work = work(preset, options.folders)
            counts = []
            runs = [(preset, new_work), (DEFAULT, verdict | new_work), (DEFAULT, verdict)]
            for index, (name, files) in enumerate(runs):
                copy = home / f"{preset}-{index}"
                for suffix in ("", ".git"):
                    shutil.copytree(f"{repository}{suffix}", f"{copy}{suffix}")
                git(copy, "remote", "set-url", "origin", f"{copy}.git", env=env)
                hook.EVIDENCE[name] = files
                hook.stage_change(copy, case, name, binary, env)
                counts.append(instructions(copy, env))
            ours, *others = counts
            print_row(preset, f"{ours / 1e6:.1f}", *(f"{ours / other:.2f}x" for other in others))


if __name__ == "__main__":
    main()
