"""V302: its speed against the published method, later runs, memory, and a huge domain."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from timing import Bench, Row, Usage, median, program
from timing.notes import TODAY

SMALL, LARGE = "video-annotator", "serena-memory"
SAMPLED_PAIRS = 160
DOMAIN_SIZES = (25_000, 50_000, 100_000)
SCORING_MEGABYTES, BUILDING_MEGABYTES = 900, 2000
PAIRS_FOR_A_LINE = 30


def step(bench: Bench, name: str, *arguments: object, python: str = sys.executable) -> tuple[Usage, dict]:
    """A function of steps.py in a process of its own, which keeps time and memory apart."""
    env = {key: value for key, value in os.environ.items() if key == "ENGRAMLINT_PUBLISHED_DIR"}
    command = [python, "-m", "timing.steps", name, json.dumps(arguments, default=str)]
    usage = bench.run(command, Path(__file__).parent.parent, env)
    try:
        return usage, json.loads(usage.output.splitlines()[-1])
    except (IndexError, ValueError):
        sys.exit(f"the step `{name}` failed under {python}:\n{usage.errors[-2000:]}")


def check(bench: Bench, root: Path, *arguments: str, mode: str = "full") -> tuple[Usage, dict]:
    command = [program("engramlint"), "check", "--format", "json", *TODAY, *arguments]
    usage = bench.run(command, root, {"ENGRAMLINT_EVOLVE_CONTRADICTIONS": mode})
    summary = json.loads(usage.output)["summary"]
    if mode == "full" and (summary["pending"] or not summary["lines_compared"]):
        sys.exit(f"V302 did not compare all lines of {root.name}:\n{usage.output[-2000:]}")
    return usage, summary


@cache
def peer_python(bench: Bench) -> str:
    """Also makes the export, which is no part of the peer's time."""
    step(bench, "prepare_peer", python=bench.reference_python)
    return bench.reference_python


@cache
def scanned(bench: Bench, name: str) -> tuple[Path, Usage, dict]:
    """A copy of the archive, and its first scan."""
    bench.run([program("engramlint"), "model", "pull"], bench.scratch)
    root = shutil.copytree(bench.corpus(name), bench.scratch / "judging" / name)
    (root / ".engramlint.yaml").touch()
    return root, *check(bench, root, "--select", "V302")


@cache
def real_candidates(bench: Bench, name: str) -> list[dict]:
    return step(bench, "sample_candidates", scanned(bench, name)[0], SAMPLED_PAIRS)[1]["pairs"]


def first_scans(bench: Bench) -> Iterator[Row]:
    peaks = []
    for name in (SMALL, LARGE):
        python = peer_python(bench)
        root, ours, summary = scanned(bench, name)
        usage, peer = step(
            bench, "published_scan", root, None if bench.full else SAMPLED_PAIRS, python=python
        )
        seconds, how = usage.seconds, ""
        if peer["judged"] < peer["pairs"]:
            seconds += peer["judging_seconds"] * (peer["pairs"] / peer["judged"] - 1)
            how = f", **extrapolated** from {peer['judged']}"
        peaks.append((ours.megabytes, usage.megabytes))
        yield Row(
            f"first V302 scan of `{name}`, whole process",
            f"the published method: {seconds:,.0f} s, {peer['loading_seconds']:.0f} of them loading, "
            f"for {peer['pairs']:,} pairs{how}",
            "at least 3x faster",
            f"{ours} for {summary['pairs_scored']:,} pairs, {seconds / ours.seconds:.1f}x",
            seconds >= 3 * ours.seconds,
        )
    our_peak, their_peak = map(max, zip(*peaks, strict=True))
    yield Row(
        "peak memory while scoring",
        f"2.6 GB published; {their_peak:,.0f} MB in those scans",
        f"at most {SCORING_MEGABYTES} MB",
        f"{our_peak:,.0f} MB",
        our_peak <= SCORING_MEGABYTES,
    )


def pairs_a_second(bench: Bench) -> Iterator[Row]:
    python, file = peer_python(bench), bench.scratch / "pairs.json"
    pairs = real_candidates(bench, SMALL) + real_candidates(bench, LARGE)
    file.write_text(json.dumps(pairs))
    ours = len(pairs) / step(bench, "our_judge", file, scanned(bench, SMALL)[0])[1]["seconds"]
    peer = step(bench, "published_judge", file, python=python)[1]
    same, bare = len(pairs) / peer["texts"], len(pairs) / peer["bare"]
    yield Row(
        f"candidate pairs decided per second, on {len(pairs)} real candidates",
        f"optimum's fp32 export: {same:.1f} on the same texts, {bare:.1f} without their titles",
        "at least 4x",
        f"{ours:.1f}, {ours / same:.1f}x ({ours / bare:.1f}x the rate without titles)",
        ours >= 4 * same,
    )


def building(bench: Bench) -> Iterator[Row]:
    pull, folder = [program("engramlint"), "model", "pull"], bench.scratch / "models"
    bench.run(pull, bench.scratch)
    usage = bench.run(pull, bench.scratch, {"ENGRAMLINT_MODEL_DIR": str(folder)})
    shutil.rmtree(folder)
    yield Row(
        "building the models",
        "",
        "at most 2 GB",
        f"{usage.megabytes:,.0f} MB, {usage}",
        usage.megabytes <= BUILDING_MEGABYTES,
    )


def later_runs(bench: Bench) -> Iterator[Row]:
    root, _, summary = scanned(bench, LARGE)
    modes = ("off", "full")
    # The first round fills the caches of the other rules, V301 among them.
    rounds = [[check(bench, root, mode=mode)[0] for mode in modes] for _ in range(1 + bench.repeats)]
    off, on = map(median, zip(*rounds[1:], strict=True))
    yield Row(
        f"V302 on, nothing changed, in `{LARGE}`",
        f"V302 off: {off}",
        "at most 1.5x",
        f"{on}, {on.seconds / off.seconds:.2f}x",
        on.seconds <= 1.5 * off.seconds,
    )

    usages, scored, note = [], [], root / "one-new-line.md"
    for pair in real_candidates(bench, LARGE)[: bench.repeats]:
        # The denial of a line that has neighbours, so that the judge must load.
        title, line = json.dumps(pair["context"]), pair["bare"][0]
        note.write_text(f"---\ntitle: {title}\n---\n\n- [fact] It is not true that {line}\n", "utf-8")
        usage, now = check(bench, root)
        if now["lines_compared"] > summary["lines_compared"]:
            usages.append(usage)
            scored.append(now["pairs_scored"])
        note.unlink()
        check(bench, root)
    if not any(scored):
        sys.exit("no new line brought a pair to score; raise --repeats")
    yield Row(
        "one new line in that archive",
        "",
        f"at most {PAIRS_FOR_A_LINE} pairs scored",
        f"{min(scored)} to {max(scored)} pairs; {median(usages)}",
        max(scored) <= PAIRS_FOR_A_LINE,
    )


def huge_domain(bench: Bench) -> Iterator[Row]:
    root = scanned(bench, LARGE)[0]
    runs = [step(bench, "search", root, size) for size in DOMAIN_SIZES]
    real = step(bench, "search", root, None)[1]
    (_, least), (usage, most) = runs[0], runs[-1]
    growth = most["seconds"] / least["seconds"] / (DOMAIN_SIZES[-1] / DOMAIN_SIZES[0])
    times = ", ".join(f"{run['seconds']:.1f} s for {run['statements']:,}" for _, run in runs)
    yield Row(
        f"V302 candidates for {DOMAIN_SIZES[-1]:,} statements in one domain",
        f"exact, row by row: {most['exact_seconds']:.0f} s, **extrapolated** from {most['rows']:,} rows",
        "near-linear time (at most 1.5x for each statement), bounded memory, at least 98% of the pairs",
        f"{times} ({growth:.2f}x for each); {usage.megabytes:,.0f} MB; "
        f"{most['recall']:.1%} of those rows' pairs, "
        f"and {real['recall']:.1%} on the {real['statements']:,} real statements",
        growth <= 1.5 and min(most["recall"], real["recall"]) >= 0.98,
    )


GROUPS = {
    "judge": pairs_a_second,
    "first-scan": first_scans,
    "building": building,
    "later-runs": later_runs,
    "huge-domain": huge_domain,
}
