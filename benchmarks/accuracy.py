"""V302's accuracy, end to end, beside the published method. docs/accuracy.md explains the figures."""

import argparse
import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from v302 import plot, product, published, trials
from v302.tally import is_flagged, tally
from v302.trials import DATA, Trial


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--pairs", type=Path, nargs="*", help="JSONL like data/dev.jsonl, checked as one domain")
    add("--memories", type=Path, nargs="*", help="the same format, with each pair a domain of its own")
    add("--corpora", type=Path, nargs="*", default=[], help="folders of real notes")
    add("--planted", type=Path, default=DATA, help="a folder with planted-CORPUS.jsonl files")
    add("--mode", choices=("full", "lite"), default="full", help="the value of evolve.contradictions")
    add("--no-published", action="store_true", help="leave out the published method")
    add("--published-on-corpora", action="store_true", help="also run it on whole corpora, which takes hours")
    add("--work", type=Path, help="keep the archives, scores and findings here, to resume or to read")
    add("--plot", type=Path, help="write the precision-recall plot of the --pairs sets here, as SVG")
    return parser.parse_args()


def all_trials(args: argparse.Namespace, work: Path) -> Iterator[Trial]:
    own = args.pairs is None and args.memories is None
    for file in [DATA / "dev.jsonl", DATA / "test.jsonl"] if own else args.pairs or ():
        yield trials.of_pairs(file, work)
    for file in [DATA / "memories.jsonl"] if own else args.memories or ():
        yield trials.of_pairs(file, work, separate=True)
    if own:
        yield trials.of_bookshelf(work)
    for corpus in map(Path.resolve, args.corpora):
        if (planted := args.planted / f"planted-{corpus.name}.jsonl").exists():
            yield trials.of_corpus(corpus, work, planted)
        yield trials.of_corpus(corpus, work)


def print_details(trial: Trial, findings: list[dict], comparisons: list) -> None:
    flagged = {product.pair_of(finding): finding for finding in findings}
    print(f"\n## {trial.name}: {tally(trial.cases, flagged)}")
    misses = [case for case in trial.cases if case.contradicts and not is_flagged(case, flagged)]
    print("misses lost at:", dict(Counter(product.lost_at(case, comparisons) for case in misses)))
    for attribute in ("language", "kind"):
        for value in sorted({getattr(case, attribute) for case in trial.cases} - {""}):
            counts = tally(
                [case for case in trial.cases if getattr(case, attribute) == value], flagged, strays=False
            )
            found = f"found {counts.found}/{counts.contradictions}"
            print(f"  {value:<22} {found}, false alarms {counts.false_alarms}/{counts.compatible}")
    for case in trial.cases:
        if case.tension and (finding := flagged.get(frozenset((case.first, case.second)))):
            print(f"  {case.first}: {finding['data']['tension']}, labelled {case.tension}")


def outcome(trial: Trial, flagged: set[frozenset[str]], statements: int) -> str:
    if trial.cases:
        return str(tally(trial.cases, flagged))
    rate = 1000 * len(flagged) / (statements or 1)
    return f"{len(flagged)} findings in {statements:,} statements: {rate:.1f} per 1,000"


def measure(args: argparse.Namespace, work: Path) -> None:
    os.environ["ENGRAMLINT_CACHE_DIR"] = str(work / "cache")
    os.environ["ENGRAMLINT_CONFIG_DIR"] = str(work / "no-settings")
    os.environ["ENGRAMLINT_EVOLVE_CONTRADICTIONS"] = args.mode
    rows, curves = [], {}
    for trial in all_trials(args, work):
        report = product.check(trial)
        (work / f"{trial.name}.{args.mode}.json").write_text(json.dumps(report, indent=1), encoding="utf-8")
        statements, is_plotted = report["summary"]["lines_compared"], trial.is_one_domain
        ours, theirs = outcome(trial, set(map(product.pair_of, report["findings"])), statements), "not run"
        if trial.cases:
            comparisons = product.stages(trial)
            print_details(trial, report["findings"], comparisons)
            curves |= (
                {f"{trial.name}: engramlint": (trial.cases, product.scores(comparisons))}
                if is_plotted
                else {}
            )
        if not args.no_published and (trial.cases or args.published_on_corpora):
            run = product.run_of(trial)
            scores = published.scores(run)
            theirs = outcome(
                trial, {pair for pair, score in scores.items() if score >= plot.DEFAULT_THRESHOLD}, statements
            )
            curves |= {f"{trial.name}: published method": (trial.cases, scores)} if is_plotted else {}
        rows.append(f"| {trial.name} | {ours} | {theirs} |")
    print("\n| Data | engramlint | Published method |\n|---|---|---|", *rows, sep="\n")
    if args.plot:
        args.plot.write_text(plot.svg(curves), encoding="utf-8")


if __name__ == "__main__":
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        measure(arguments, (arguments.work or Path(scratch)).resolve())
