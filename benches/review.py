#!/usr/bin/env python3
"""Times what `review` adds to its slowest reviewer, in one round on a one-line change."""

import statistics
import tempfile
from pathlib import Path

from measure import Tool, argument_parser, git, print_header, print_row, private_home, require

THINKING_SECONDS = 1
REVIEWER = f"""cat > /dev/null; sleep {THINKING_SECONDS}; echo '{{"verdict": "APPROVED"}}'"""


def build(repository: Path, files: int, env: dict[str, str]) -> None:
    for number in range(files):
        path = repository / f"src/{number // 1000}/{number // 50}/{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n" * 40)
    (repository / ".xp-hooks.toml").write_text(f"[reviewers.only]\nrun = '''{REVIEWER} '''\n")
    for arguments in ["init -qb main", "add -A", "commit -qm Start", "gc -q", "checkout -qb fix"]:
        git(repository, *arguments.split(), env=env)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("files", type=int, nargs="*", default=[190, 5_000, 100_000])
    args = parser.parse_args()
    print_header("Files", "Added to a clone's first review", "Added to each later one")
    for files in args.files:
        with tempfile.TemporaryDirectory() as home:
            repository, env = Path(home) / "project", private_home(Path(home))
            build(repository, files, env)
            review = Tool("review", [require(args.binary), "review"], repository, env=env)
            added = []
            for run in range(args.runs + 1):
                (repository / "src/0/0/0.py").write_text(f"value = {run}\n")
                git(repository, "add", "src/0/0/0.py", env=env)
                added.append((review.run() - THINKING_SECONDS) * 1000)
            print_row(f"{files:,}", f"{added[0]:.0f} ms", f"{statistics.median(added[1:]):.0f} ms")


if __name__ == "__main__":
    main()
