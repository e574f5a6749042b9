#!/usr/bin/env python3
"""Times `xp-hooks scan` beside gitleaks and kingfisher, over each repository's whole history."""

from pathlib import Path

from measure import Tool, argument_parser, git, print_header, print_row, require, take_turns

# Without its first two flags, kingfisher would send what it finds to the vendors.
KINGFISHER = ["scan", "--no-validate", "--no-update-check", "--quiet", "."]
GITLEAKS_OPTIONS = ["--no-banner", "--redact", "--exit-code=0", "."]


def tools_for(repository: Path, binary: Path) -> list[Tool]:
    return [
        Tool("xp-hooks", [require(binary), "scan"], repository, exits=(0, 1)),
        Tool("gitleaks", [require("gitleaks"), "git", *GITLEAKS_OPTIONS], repository),
        Tool("kingfisher", [require("kingfisher"), *KINGFISHER], repository, exits=(0, 200)),
    ]


def compare(subject: Path, size: str, tools: list[Tool], runs: int) -> None:
    """Prints a row with each tool's time and memory, and the first one's lead over the fastest other."""
    ours, *peers = tools
    peaks = take_turns(tools, runs)
    print_row(
        subject.resolve().name,
        size,
        *(f"{tool.median:.3f} s, {peaks[tool.name]:.0f} MB" for tool in tools),
        f"{min(peer.median for peer in peers) / ours.median:.1f}x",
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("repositories", metavar="REPOSITORY", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each tool (default: 5)")
    options = parser.parse_args()

    print_header("Repository", "Commits", "xp-hooks", "gitleaks", "kingfisher", "Against the faster peer")
    for repository in options.repositories:
        commits = int(git(repository, "rev-list", "--all", "--count"))
        compare(repository, f"{commits:,}", tools_for(repository, options.binary), options.runs)


if __name__ == "__main__":
    main()
