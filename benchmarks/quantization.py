"""Does the quantized judge score like optimum's fp32 export, whatever its batch, in little memory?

    python benchmarks/quantization.py PAIRS.jsonl [--reference-python PYTHON]

Each line of the file has `a` and `b`, and may have `title_a` and `title_b`. The reference runs in its own
process, under an interpreter that has the `export` extra. Exits 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import math
import random
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from engramlint import models

MEAN_DIFFERENCE = 0.02
PEAK_MB = 900


def read_pairs(path: Path) -> list[tuple[str, str]]:
    def side(row: dict[str, str], key: str) -> str:
        return f"{row[f'title_{key}']}: {row[key]}" if row.get(f"title_{key}") else row[key]

    rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    return [(side(row, "a"), side(row, "b")) for row in rows]


def reference_probabilities(python: str, pairs: list[tuple[str, str]]) -> list[float]:
    command = [python, str(Path(__file__).with_name("published_judge.py"))]
    done = subprocess.run(command, input=json.dumps(pairs), stdout=subprocess.PIPE, text=True, check=True)
    return [float(value) for value in json.loads(done.stdout.splitlines()[-1])]


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--reference-python", default=sys.executable, metavar="PYTHON")
    args = parser.parse_args()
    pairs = read_pairs(args.pairs)
    lines = [line for pair in pairs for line in pair]

    # Built elsewhere, so that this process's peak is that of scoring.
    pull = "from engramlint import models; models.pull(['embedder', 'stock', 'tuned'])"
    subprocess.run([sys.executable, "-c", pull], check=True)

    embedder = models.load_embedder(download=False)
    judge = models.load_judge("stock", download=False)
    loaded, loaded_cpu = time.perf_counter(), time.process_time()
    embedder.embed(lines)
    embedded, embedded_cpu = time.perf_counter(), time.process_time()
    logits = judge.logits(pairs)
    scored, scored_cpu = time.perf_counter(), time.process_time()

    chosen = random.Random(0).sample(range(len(pairs)), min(20, len(pairs)))
    alone = [judge.logits([pairs[number]])[0] for number in chosen]
    shuffled = judge.logits([pairs[number] for number in chosen])
    by_batch = max(abs(logits[n] - x) for run in (alone, shuffled) for n, x in zip(chosen, run, strict=True))
    second = models.load_judge(download=False, second=True)
    second_started = time.perf_counter(), time.process_time()
    second.logits(pairs)
    second_seconds = time.perf_counter() - second_started[0], time.process_time() - second_started[1]
    for reader in (judge, second):
        reader.logits([(" ".join(lines), " ".join(reversed(lines)))] * 4)  # The longest input sets the peak.
    peak = peak_megabytes()

    reference = reference_probabilities(args.reference_python, pairs)
    differences = [abs(1 / (1 + math.exp(-x)) - p) for x, p in zip(logits, reference, strict=True)]
    mean = statistics.fmean(differences)

    print(f"{len(pairs)} pairs; {models.device()}; judge in {models.precision('stock')}")
    print(f"difference from fp32   mean {mean:.4f} (target {MEAN_DIFFERENCE}), worst {max(differences):.3f}")
    print(f"change with the batch  {by_batch:g} (target 0)")
    print(f"peak memory            {peak:.0f} MB (target {PEAK_MB})")
    for what, count, seconds, cpu in (
        ("lines embedded", len(lines), embedded - loaded, embedded_cpu - loaded_cpu),
        ("pairs scored", len(pairs), scored - embedded, scored_cpu - embedded_cpu),
        ("by the second reader", len(pairs), *second_seconds),
    ):
        print(f"{what:<22} {count / seconds:.1f} a second, {count / cpu:.1f} a CPU second")
    return int(mean > MEAN_DIFFERENCE or by_batch > 0 or peak > PEAK_MB)


if __name__ == "__main__":
    sys.exit(main())
