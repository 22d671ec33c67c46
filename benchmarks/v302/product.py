"""Running the installed product on a trial, and asking its stages where a miss was lost."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from engramlint.engine.context import Request, Run
from engramlint.engine.run import start_run
from engramlint.engine.workspace import open_workspaces
from engramlint.meaning.pipeline import Comparison, comparable_engrams, compare, open_scorer
from engramlint.meaning.statements import Statement

from .trials import Case, Trial

TODAY = date(2026, 12, 25)
CURVE_FROM = 0.3

Scores = dict[frozenset[str], float]
"""By the paths of two notes."""


def check(trial: Trial) -> dict:
    """The command's JSON report, with default settings but for V302 being on."""
    command = [sys.executable, "-m", "engramlint", "check", "--select", "V302", "--format", "json"]
    result = subprocess.run(
        [*command, "--today", str(TODAY), "--fail-on", "never", *trial.paths],
        cwd=trial.root,
        env={"ENGRAMLINT_EVOLVE_CONTRADICTIONS": "full", **os.environ},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(result.stdout)


def pair_of(finding: dict) -> frozenset[str]:
    return frozenset((finding["path"], finding["related"][0]["path"]))


def run_of(trial: Trial) -> Run:
    (workspace,) = open_workspaces([trial.root / path for path in trial.paths or ["."]])
    return start_run(workspace.load(), workspace.settings, Request(today=TODAY), workspace.paths)


def stages(trial: Trial) -> list[Comparison]:
    """The same work with a low threshold, so that near misses are read in both orders too."""
    run = run_of(trial)
    run.settings = replace(run.settings, values={**run.settings.values, "evolve.threshold": CURVE_FROM})
    with open_scorer(run) as scorer:
        return [compare(run, scorer, engrams) for engrams in comparable_engrams(run).values()]


def scores(comparisons: list[Comparison]) -> Scores:
    best: Scores = {}
    for pair in (pair for comparison in comparisons for pair in comparison.judged):
        paths = frozenset((pair.first.engram.path, pair.second.engram.path))
        best[paths] = max(best.get(paths, 0), pair.probability)
    return best


def lost_at(case: Case, comparisons: list[Comparison]) -> str:
    def holds_both(lines: Iterable[Statement]) -> bool:
        found = {s.engram.path for s in lines if s.engram.path != case.second or _covers(s, case.line)}
        return {case.first, case.second} <= found

    if any(holds_both(pair[:2]) for comparison in comparisons for pair in comparison.judged):
        return "judge"
    if any(holds_both(pair[:2]) for comparison in comparisons for pair, _ in comparison.gated):
        return "gates"
    return (
        "candidates" if any(holds_both(comparison.statements) for comparison in comparisons) else "statements"
    )


def _covers(statement: Statement, line: int | None) -> bool:
    return line is None or statement.line <= line <= statement.end_line
