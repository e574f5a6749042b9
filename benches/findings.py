#!/usr/bin/env python3
"""Times `scan` on thousands of findings, since each different password costs a slow fingerprint."""

import random
import string
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import Tool, argument_parser, git, print_header, print_row, require, take_turns


def letters(seed: int, length: int) -> str:
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


LINES: dict[str, Callable[[int], str]] = {
    "different tokens": lambda number: f"ghp_{letters(number, 36)}",
    "50 passwords, repeated": lambda number: f"password: Q7{letters(number % 50, 10)}!",
    "different passwords": lambda number: f"password: Q7{letters(number, 10)}!",
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--findings", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print_header(f"{arguments.findings} findings", "xp-hooks", "gitleaks")
    for name, line in LINES.items():
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch)
            (top / "settings.yml").write_text("".join(f"{line(number)}\n" for number in range(arguments.findings)))
            git(top, "init", "--quiet")
            git(top, "add", ".")
            git(top, "-c", "user.name=Ann", "-c", "user.email=ann@example.com", "commit", "--no-verify", "-m", "Add")
            tools = [
                Tool("xp-hooks", [require(arguments.binary), "scan", "--format", "json"], top, exits=(1,)),
                Tool("gitleaks", [require("gitleaks"), "git"], top, exits=(0, 1)),
            ]
            take_turns(tools, arguments.runs)
            print_row(name, *(f"{tool.median:.2f} s" for tool in tools))


if __name__ == "__main__":
    main()
