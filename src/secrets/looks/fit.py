#!/usr/bin/env python3
"""Prints costs.txt: what each character costs in the names and strings of ordinary code, in tenths of a bit.

fit.py REPOSITORY... > costs.txt
"""

import math
import re
import string
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator

CLASSES = "aA0_"
WORD_START = "^"
HIGHEST_COST = 110
TERM = re.compile(r"[\w./:@+!-]{6,60}", re.ASCII)
# Digests, tokens and the files that are full of them are not ordinary.
GENERATED = re.compile(r"(?:\d+[A-Za-z]+){3}|(?:[A-Z]+[a-z]{1,2}){5}|(?=[a-f]*\d)[0-9a-f]{7}|[0-9A-F]{12}")
LEFT_OUT = [f":!*{ending}" for ending in ("lock*", ".sum", ".min.*", ".map", ".svg", ".pem", ".crt", ".key", ".cjs")]


def terms(repository: str) -> Iterator[str]:
    """Each distinct term at the repository's HEAD, so that no repeated name outweighs the rest."""
    command = ["git", "-C", repository, "grep", "-hI", "", "HEAD", "--", *LEFT_OUT]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace").splitlines()
    found = {term for line in lines if len(line) < 200 for term in TERM.findall(line)}
    return (term for term in found if not GENERATED.search(term))


def class_of(character: str) -> str:
    return "a" if character.islower() else "A" if character.isupper() else "0" if character.isdigit() else "_"


def print_table(counts: dict[str, Counter[str]], rows: list[str], columns: str) -> None:
    print("  ", *(f"{column:>3}" for column in columns))
    for row in rows:
        total = counts[row].total() + len(columns)
        bits = (math.log2(total / (counts[row][column] + 1)) for column in columns)
        print(f"{row:2}", *(f"{min(HIGHEST_COST, round(10 * cost)):3}" for cost in bits))


def main() -> None:
    letters: dict[str, Counter[str]] = defaultdict(Counter)
    classes: dict[str, Counter[str]] = defaultdict(Counter)
    for repository in sys.argv[1:]:
        for term in terms(repository):
            kinds = "__" + "".join(map(class_of, term))
            for at, character in enumerate(term):
                classes[kinds[at : at + 2]][kinds[at + 2]] += 1
                if character.isalpha():
                    continues_word = kinds[at + 1 : at + 3] in ("aa", "Aa", "AA")
                    letters[term[at - 1].lower() if continues_word else WORD_START][character.lower()] += 1
    print_table(letters, [*string.ascii_lowercase, WORD_START], string.ascii_lowercase)
    print_table(classes, [first + second for first in CLASSES for second in CLASSES], CLASSES)


if __name__ == "__main__":
    main()
