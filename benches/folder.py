#!/usr/bin/env python3
"""Times `xp-hooks scan --dir` beside gitleaks and kingfisher, over folders that are no repositories."""

import sys
from pathlib import Path

from history import GITLEAKS_OPTIONS, KINGFISHER, compare
from measure import Tool, argument_parser, print_header, require


def tools_for(folder: Path, binary: Path) -> list[Tool]:
    return [
        Tool("xp-hooks", [require(binary), "scan", "--dir", "."], folder, exits=(0, 1)),
        Tool("gitleaks", [require("gitleaks"), "dir", *GITLEAKS_OPTIONS], folder),
        Tool("kingfisher", [require("kingfisher"), *KINGFISHER], folder, exits=(0, 200)),
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("folders", metavar="FOLDER", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each tool (default: 5)")
    parser.add_argument("--without-gitleaks", action="store_true", help="it takes many times as long as the others")
    options = parser.parse_args()

    names = ["xp-hooks", "kingfisher"] if options.without_gitleaks else ["xp-hooks", "gitleaks", "kingfisher"]
    print_header("Folder", "Size", *names, "Against the faster peer")
    for folder in options.folders:
        if any(folder.rglob(".git")):
            sys.exit(f"{folder} holds a repository, whose history kingfisher would search too")
        sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
        tools = [tool for tool in tools_for(folder, options.binary) if tool.name in names]
        compare(folder, f"{len(sizes):,} files, {sum(sizes) / 1e6:.0f} MB", tools, options.runs)


if __name__ == "__main__":
    main()
