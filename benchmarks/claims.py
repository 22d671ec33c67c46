"""Time the claim rules on archives of growing size: `python benchmarks/claims.py`.

`chains`: support chains `--depth` deep. In turn one ends in a dispute, one in a missing key, and one holds;
the last is a cycle. `one key`: every claim is about the same key, each with its own value and window.
Times are CPU seconds: to read the files without a cache, and to run the rules.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

from engramlint.engine.context import Request
from engramlint.engine.run import run_rules
from engramlint.engine.workspace import open_workspace

CLAIMS_PER_NOTE = 20
TODAY = date(2026, 1, 1)


def chains(size: int, depth: int) -> Iterator[str]:
    count = size // depth
    for chain in range(count):
        ground = f"C{chain}S{depth - 1}.level" if chain == count - 1 else GROUNDS[chain % len(GROUNDS)]
        for step in range(depth):
            below = f"C{chain}S{step - 1}.level" if step else ground
            yield f"subject: C{chain}S{step}, relation: level, value: {step}, based_on: [{below}]"


def one_key(size: int, depth: int) -> Iterator[str]:
    for step in range(size):
        start, end = (TODAY + timedelta(days=step + extra) for extra in (0, CLAIMS_PER_NOTE))
        yield f"subject: Tide, relation: level, value: {step}, valid_from: {start}, valid_to: {end}"


GROUNDS = ("Disputed.level", "Missing.level", "Firm.level")
SHAPES: dict[str, Callable[[int, int], Iterator[str]]] = {"chains": chains, "one key": one_key}


def write_archive(root: Path, claims: Iterator[str]) -> None:
    (root / ".engramlint.yaml").write_text("claims: {single_valued: [level]}\n")
    for number in (1, 2):
        (root / f"ground{number}.md").write_text(
            f"- [fact] Disputed level: {number}\n- [fact] Firm level: 0\n"
        )
    for number, batch in enumerate(iter(lambda: list(islice(claims, CLAIMS_PER_NOTE)), [])):
        entries = "".join(f"- {{{claim}}}\n" for claim in batch)
        (root / f"note{number}.md").write_text(f"---\nclaims:\n{entries}---\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[6_000, 12_000, 25_000, 50_000])
    parser.add_argument("--depth", type=int, default=1_000)
    args = parser.parse_args()
    print("| Shape | Claims | C004 and C005 | Reading (s) | Rules (s) | Rules per claim (µs) |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, shape in SHAPES.items():
        for size in args.sizes:
            with tempfile.TemporaryDirectory() as folder:
                write_archive(Path(folder), shape(size, args.depth))
                workspace = open_workspace(folder)
                started = cpu_seconds()
                archive = workspace.load(use_cache=False)
                loaded = cpu_seconds()
                report = run_rules(archive, workspace.settings, Request(select=("C",), today=TODAY))
                rules = cpu_seconds() - loaded
            if report.failures:
                raise SystemExit(report.failures[0])
            blocked = sum(finding.code in ("C004", "C005") for finding in report)
            cells = f"{loaded - started:.2f} | {rules:.2f} | {rules / size * 1e6:.0f}"
            print(f"| {name} | {size:,} | {blocked:,} | {cells} |", flush=True)


def cpu_seconds() -> float:
    """With the workers that parse a large archive."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


if __name__ == "__main__":
    main()
