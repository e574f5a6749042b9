#!/usr/bin/env python3
"""Draws the table that history.py prints, read from standard input, as an SVG bar chart."""

import sys
from xml.sax.saxutils import escape

TOOLS = {"xp-hooks": "#1a7f37", "gitleaks": "#8c959f", "kingfisher": "#57606a"}
LEFT, LONGEST_BAR, BAR, GAP, TOP = 150, 470, 14, 12, 56


def text(x: float, y: float, words: str, extra: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{extra}>{escape(words)}</text>'


def main() -> None:
    rows = [[cell.strip() for cell in line.strip("| \n").split("|")] for line in sys.stdin if line.startswith("|")][2:]
    shapes = [
        text(12, 22, "Time to scan a whole history; each group is scaled to its slowest tool", ' font-weight="bold"')
    ]
    for place, (tool, colour) in enumerate(TOOLS.items()):
        shapes.append(f'<rect x="{LEFT + 110 * place}" y="33" width="11" height="11" fill="{colour}"/>')
        shapes.append(text(LEFT + 110 * place + 16, 43, tool))
    y = TOP
    for name, commits, *cells in rows:
        seconds = [float(cell.split()[0]) for cell in cells[: len(TOOLS)]]
        shapes.append(text(12, y + 18, name, ' font-weight="bold"'))
        shapes.append(text(12, y + 34, f"{commits} commits"))
        for taken, colour in zip(seconds, TOOLS.values(), strict=True):
            length = LONGEST_BAR * taken / max(seconds)
            shapes.append(f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR - 2}" fill="{colour}"/>')
            shapes.append(text(LEFT + length + 5, y + 10, f"{taken:.2f} s"))
            y += BAR
        y += GAP
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 690 {y}" width="690" font-family="sans-serif" font-size="12">'
    )
    print(f'<rect width="690" height="{y}" fill="white"/>', *shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
