"""One check of one archive, without running a model. This runs off the server's own thread."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from engramlint.answers import authorship
from engramlint.archive.archive import Archive
from engramlint.archive.layout import CONFIG_NAME, Layout, Survey
from engramlint.archive.load import load_archive
from engramlint.archive.sources import WorkTree
from engramlint.changes.baseline import Baseline
from engramlint.changes.earlier import MODEL_RULES
from engramlint.engine.context import Request
from engramlint.engine.findings import Finding, Location, Report
from engramlint.engine.run import run_rules
from engramlint.engine.settings import Settings
from engramlint.lsp.buffers import open_with
from engramlint.lsp.documents import Document, root_of
from engramlint.scanning.stamps import settings_stamps, stamp

# Any of their lines may be the one to change.
_MANY_SIDED = ("V302", "C001", "C002", "C003")


@dataclass(frozen=True)
class Analysis:
    archive: Archive
    settings: Settings
    report: Report
    documents: Mapping[str, Document]
    """The buffers as they were read."""
    sides: Mapping[str, list[tuple[Finding, Location]]]
    """What to show in each file."""

    @property
    def uses_models(self) -> bool:
        return bool(self.settings["evolve.contradictions"] != "off")


def analyse(
    root: Path,
    documents: Mapping[str, Document],
    folders: frozenset[Path],
    earlier: Analysis | None,
    *,
    reads_scores: bool,
) -> Analysis:
    """Without `reads_scores`, which costs time in a large archive, the models' earlier findings stand in."""
    workspace = open_with(root, {path: document.text for path, document in documents.items()})
    settings = workspace.settings
    archive = load_archive(workspace.source, settings.layout(), like=earlier.archive if earlier else None)
    postponed = MODEL_RULES if settings["evolve.contradictions"] != "off" and not reads_scores else ()
    request = Request(ignore=postponed, budget=0, download=False, models_optional=True)
    report = run_rules(archive, settings, request)
    Baseline.of(workspace).apply(report)
    if postponed and earlier:
        report.findings += _still_in_place(earlier.report, archive)
    return Analysis(archive, settings, report, documents, _sides(report, folders))


def _still_in_place(report: Report, archive: Archive) -> Iterator[Finding]:
    def stands(place: Location) -> bool:
        engram = archive.engram(place.path)
        return engram is not None and tuple(engram.lines[place.line - 1 : place.end_line]) == place.source

    for finding in report:
        needs_model = finding.code in MODEL_RULES or finding.data.get("rule") in MODEL_RULES
        if needs_model and all(map(stands, finding.locations)):
            yield finding


def _sides(report: Report, folders: frozenset[Path]) -> dict[str, list[tuple[Finding, Location]]]:
    @cache
    def is_ours(folder: str) -> bool:
        """An archive inside this one has its own settings, and speaks for its own files."""
        return root_of(report.root / folder / CONFIG_NAME, (*folders, report.root)) == report.root

    sides: dict[str, list[tuple[Finding, Location]]] = {}
    for finding in report:
        for place in finding.locations if finding.code in _MANY_SIDED else (finding.location,):
            if is_ours(place.path.rpartition("/")[0]):
                sides.setdefault(place.path, []).append((finding, place))
    return sides


def disk_state(root: Path, layout: Layout) -> int:
    """Changes when a file, the user's settings or the day does."""
    stamps = (stamp(root / name) for name in Survey(WorkTree(root), layout).files)
    return hash((*stamps, *settings_stamps(root), authorship.now().date()))
