"""The commands that can answer each finding."""

from collections.abc import Iterator
from dataclasses import replace

from engramlint.engine.findings import Answer, Finding, Location, Report

NOTE, DATE, SUCCESSOR = "<NOTE>", "<DATE>", "<NEW.md>"
"""Placeholders for what only the user knows. The commands refuse them as they are."""
_ABOUT_CLAIMS = ("C001", "C002", "C003", "C005")


def with_answers(report: Report) -> Report:
    """The report's paths must be relative to the folder in which the commands will run."""
    return replace(report, findings=[replace(f, answers=tuple(answers_to(f))) for f in report.findings])


def answers_to(finding: Finding) -> Iterator[Answer]:
    """The likeliest answer comes first, where `favours_first` holds."""
    yield from finding.answers
    path = _argument(finding.path)
    if finding.code == "V302" and finding.related:
        yield from _for_contradiction(finding)
        return
    if finding.code == "V103" or (finding.code == "V102" and finding.data.get("match") == "moved"):
        yield Answer("apply the fix", ("check", "--fix", "--select", finding.code, path))
    elif finding.code == "V005" or (finding.code == "V102" and finding.data.get("suggestion")):
        fix = ("check", "--fix", "--unsafe-fixes", "--select", finding.code, path)
        yield Answer("apply the fix, which guesses", fix)
    elif finding.code in ("V001", "V002", "V003"):
        yield Answer("it no longer holds, and nothing replaces it", ("retire", path))
    elif finding.code == "A002":
        yield Answer("remove the acknowledgment", ("ack", "--remove", finding.id))
    elif finding.code in _ABOUT_CLAIMS:
        yield from _for_claims(finding)
    if finding.code in ("V001", "V002", "V003", "V004"):
        yield Answer("another note replaces it", ("supersede", path, "--by", SUCCESSOR, "--until", DATE))
    if finding.scope is not None:
        yield Answer("it is right as it stands", ("ack", finding.id, "--note", NOTE))


def _for_contradiction(finding: Finding) -> Iterator[Answer]:
    both_hold = Answer("both hold", ("ack", finding.id, "--note", NOTE))
    is_exception = finding.data.get("tension") == "contextual"
    if is_exception:
        yield both_hold
    for index, (old, new) in enumerate(older_first(finding)):
        is_dated = index == 0 and finding.data.get("newer") and not finding.data.get("newer_is_hint")
        until = last_day(finding) if is_dated else None
        supersede = ("supersede", _argument(old.path), "--by", _argument(new.path), "--until", until or DATE)
        drop = ("drop", f"{_argument(old.path)}:{old.line}", f"--text={old.quote}")
        offers = [
            Answer(f"{old.path}:{old.line} is wrong or stale", drop),
            Answer(f"all of {old.path} held until {new.path} took over", supersede),
        ]
        yield from reversed(offers) if is_dated and finding.data.get("tension") == "temporal" else offers
    if not is_exception:
        yield both_hold


def _for_claims(finding: Finding) -> Iterator[Answer]:
    """A claim is named by what it says. Its line moves with any other answer in its note."""
    sides = finding.data.get("sides", ())
    if finding.code == "C002":
        sides = sorted(sides, key=lambda side: side["valid_from"], reverse=True)
    answers: dict[tuple[str, ...], str] = {}
    for side in sides:
        statement = f"{side['key']} = {side['value']}"
        name = side["key"] if finding.code == "C003" else statement
        name = _argument(side["ref"]) if name.startswith("-") else name
        if finding.code in ("C001", "C002"):
            flags = ["--keep", name]
            description = f"keep {side['value']} ({side['ref']}) and retract what clashes with it"
        else:
            flags = ["--retract", name, "--reason", NOTE]
            description = f"retract {statement}"
        answers.setdefault(("resolve", finding.id, *flags), description)
    return (Answer(description, arguments) for arguments, description in answers.items())


def favours_first(finding: Finding) -> bool:
    """Whether anything speaks for the first answer. Between the sides of a conflict, often nothing does."""
    if finding.code == "V302":
        return bool(finding.data.get("newer")) or finding.data.get("tension") == "contextual"
    return finding.code not in _ABOUT_CLAIMS


def older_first(finding: Finding) -> list[tuple[Location, Location]]:
    """Both readings of a pair as (stale line, true line), the likelier one first."""
    here, there = finding.location, finding.related[0]
    readings = [(here, there), (there, here)]
    return readings[::-1] if finding.data.get("newer") == "location" else readings


def last_day(finding: Finding) -> str | None:
    """The day before the newer statement began."""
    from datetime import date, timedelta

    try:
        return str(date.fromisoformat(str(finding.data.get("since"))) - timedelta(days=1))
    except (ValueError, OverflowError):
        return None


def _argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path
