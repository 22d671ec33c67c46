"""From the paths that a user names to settings, archives and reports."""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from engramlint.archive.archive import Archive
from engramlint.archive.layout import find_root
from engramlint.archive.load import load_archive
from engramlint.archive.sources import Source, WorkTree
from engramlint.archive.text import fold
from engramlint.engine.context import Request
from engramlint.engine.findings import Report
from engramlint.engine.run import run_rules
from engramlint.engine.settings import Settings, load_settings
from engramlint.errors import EngramlintError

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Workspace:
    """One archive: where its files come from, its settings, and the part of it that was asked for."""

    source: Source
    settings: Settings
    paths: tuple[str, ...] = ()

    @property
    def root(self) -> Path:
        return self.source.root

    def with_source(self, source: Source) -> "Workspace":
        """The same archive as another source has it, settings included."""
        return replace(self, source=source, settings=load_settings(source))

    def load(self, *, use_cache: bool = True) -> Archive:
        return load_archive(self.source, self.settings.layout(self.paths), use_cache=use_cache)

    def check(self, request: Request) -> Report:
        """Paths in the report are relative to the archive's root."""
        return run_rules(self.load(use_cache=request.use_cache), self.settings, request, self.paths)

    def path_of(self, path: PathLike) -> str:
        """A path from the current folder, as a path in the archive."""
        absolute = _absolute(path)
        if not absolute.is_relative_to(self.root):
            raise EngramlintError(f"{os.fspath(path)} is outside the archive at {self.root}")
        return absolute.relative_to(self.root).as_posix()


def open_workspaces(
    paths: Iterable[PathLike],
    *,
    must_exist: bool = True,
    source_of: Callable[[Path, tuple[str, ...]], Source] = WorkTree,
) -> list[Workspace]:
    """One for each archive that the paths lie in."""
    by_root: dict[Path, list[str]] = {}
    for path in paths:
        if must_exist and not os.path.lexists(path):
            raise EngramlintError(f"{os.fspath(path)}: no such file or folder")
        absolute = _absolute(path)
        root = find_root(absolute)
        by_root.setdefault(root, []).append(absolute.relative_to(root).as_posix())
    workspaces = []
    for root, inner in by_root.items():
        wanted = () if "." in inner else tuple(inner)
        source = source_of(root, wanted)
        workspaces.append(Workspace(source, load_settings(source), wanted))
    return workspaces


def open_workspace(path: PathLike = ".") -> Workspace:
    """The whole archive around a path."""
    workspace = open_workspaces([path])[0]
    is_hidden = any(part.startswith(".") for path in workspace.paths for part in path.split("/"))
    return workspace if is_hidden else replace(workspace, paths=())


def combine(reports: Iterable[Report]) -> Report:
    """One report, with paths relative to the current folder."""
    combined = Report(Path.cwd().resolve())
    for report in reports:
        combined.add(report)
    return combined


def check(
    *paths: PathLike,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    today: date | None = None,
    budget: float | None = None,
    use_cache: bool = True,
) -> Report:
    """Check files or folders, by default the current one, as `engramlint check` does.

    The result is a sequence of findings, with paths relative to the current folder. Raises
    `EngramlintError` if nothing could run; a rule that could not is named in `Report.failures`.
    """
    request = Request(_selectors(select), _selectors(ignore), budget=budget, use_cache=use_cache)
    request = replace(request, today=today or request.today)
    return combine(workspace.check(request) for workspace in open_workspaces(paths or ["."]))


def _selectors(selectors: Iterable[str]) -> tuple[str, ...]:
    return tuple(selectors.split(",") if isinstance(selectors, str) else selectors)


def _absolute(path: PathLike) -> Path:
    """Folders are resolved; a file keeps its own name, even if it is a symbolic link."""
    path = Path(path)
    absolute = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return absolute if sys.platform == "linux" or not os.path.lexists(absolute) else as_listed(absolute)


def as_listed(path: Path) -> Path:
    """macOS and Windows open a path in any case, and macOS in any composition, but list it in just one."""
    listed = Path(path.anchor)
    for part in path.parts[1:]:
        try:
            names = os.listdir(listed)
        except OSError:
            names = []
        listed /= part if part in names else next((n for n in names if fold(n) == fold(part)), part)
    return listed
