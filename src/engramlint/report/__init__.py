"""Output formats, a module each. A format only reads the report."""

from importlib import import_module

from engramlint.engine.findings import Report

FORMATS = ("full", "concise", "json")


def render(report: Report, format_name: str, *, colour: bool = False) -> str:
    module = import_module(f"{__name__}.{format_name}_format")
    text: str = module.render(report, colour=colour) if format_name == "full" else module.render(report)
    return text
