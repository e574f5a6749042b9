#!/usr/bin/env python3
"""Times the agent guard's answer to typical tool calls, start-up included."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measure import argument_parser, git, print_header, print_row, require

CODE = "def total(prices):\n    return sum(prices)\n" * 200
CALLS = {
    "A shell command": ("Bash", {"command": "cd src && pytest -q 2>&1 | tail -n 20 && git commit -am 'Add totals'"}),
    "A file edit": ("Edit", {"file_path": "app.py", "old_string": "# start", "new_string": "import math"}),
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=200)
    args = parser.parse_args()
    binary = require(args.binary)
    with tempfile.TemporaryDirectory() as folder:
        repository, env = Path(folder), {"PATH": os.environ["PATH"], "HOME": folder}
        git(repository, "init", "-q", env=env)
        (repository / "app.py").write_text(f"# start\n{CODE}")
        subprocess.run([binary, "install"], cwd=repository, env=env, check=True, stdout=subprocess.DEVNULL)
        print_header("Call", "Median")
        for name, (tool, tool_input) in CALLS.items():
            call = json.dumps({"cwd": folder, "tool_name": tool, "tool_input": tool_input}).encode()
            seconds = []
            for _ in range(args.runs):
                start = time.perf_counter()
                subprocess.run([binary, "guard", "--agent", "claude"], input=call, env=env, check=True)
                seconds.append(time.perf_counter() - start)
            print_row(name, f"{statistics.median(seconds) * 1000:.1f} ms")


if __name__ == "__main__":
    main()
