"""Measure speed and memory against their targets: `python benchmarks/speed.py CORPORA`.

CORPORA is a folder that holds the unpacked archives, such as `serena-memory`. Prints a Markdown table.
Needs rumdl (`pip install rumdl`) and git, and for V302's peer an environment with the `export` extra.
docs/performance.md gives the method.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from timing import Bench

# Modules in timing/. Each has `GROUPS`: by name, functions that take a `Bench` and yield `Row`s.
MODULES = ("notes", "judging")


def cpu_name() -> str:
    if sys.platform == "darwin":
        return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def main() -> None:
    groups = {name: rows for m in MODULES for name, rows in import_module(f"timing.{m}").GROUPS.items()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("--only", metavar="GROUPS", help=f"comma-separated, of: {', '.join(groups)}")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each command (default: 5)")
    parser.add_argument(
        "--reference-python", default=sys.executable, metavar="PYTHON", help="one with the export extra"
    )
    parser.add_argument("--full", action="store_true", help="extrapolate no published scan (takes hours)")
    args = parser.parse_args()
    chosen = args.only.split(",") if args.only else list(groups)
    if unknown := [name for name in chosen if name not in groups]:
        parser.error(f"no group is called {unknown[0]}; there are {', '.join(groups)}")
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")

    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    print(f"{cpu_name()}, {cores} cores, Python {platform.python_version()}\n")
    print("| Work | Peer | Target | Measured |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        # Not resolved: a virtual environment's Python is a link to one without its packages.
        reference = os.path.abspath(shutil.which(args.reference_python) or args.reference_python)
        bench = Bench(args.corpora.resolve(), Path(scratch), args.repeats, reference, args.full)
        for name in chosen:
            for row in groups[name](bench):
                measured = f"{row.measured}: {'met' if row.met else '**missed**'}"
                print(f"| {row.work} | {row.peer} | {row.target} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
