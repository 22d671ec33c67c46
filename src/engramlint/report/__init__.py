"""Output formats, a module each. A format only reads the report."""

from importlib import import_module

from engramlint.archive.git import git_root
from engramlint.engine.findings import Report

FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab", "markdown")
# These are read by a service that knows the repository, and not the folder in which the command ran.
_FROM_REPOSITORY_ROOT = ("sarif", "github", "gitlab")


def render(report: Report, format_name: str, *, colour: bool = False) -> str:
    if format_name in _FROM_REPOSITORY_ROOT:
        report = report.relative_to(git_root(report.root) or report.root)
    module = import_module(f"{__name__}.{format_name}_format")
    text: str = module.render(report, colour=colour) if format_name == "full" else module.render(report)
    return text
