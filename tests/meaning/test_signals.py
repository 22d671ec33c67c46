"""What is decided in code: quantities, gates and the kind of tension."""

from datetime import date
from fractions import Fraction

import pytest

from engramlint import Domain
from engramlint.archive.parse import parse
from engramlint.archive.profiles import NOTES
from engramlint.meaning.gates import cannot_conflict
from engramlint.meaning.quantities import harmonise
from engramlint.meaning.statements import statements_of
from engramlint.meaning.tension import of_conflict
from engramlint.units import parse_number


def line(text, title="Note", head=""):
    content = f"---\ntitle: {title}\n{head}---\n- [fact] {text}\n".encode()
    return statements_of(parse("a.md", content, Domain("default", "", NOTES, "")), "auto")[0]


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("1,5", ["3/2"]),
        ("1.500", ["3/2", "1500"]),
        ("4,100,000", ["4100000"]),
        ("4.1e3", ["4100"]),
        ("1.2.3", []),
    ],
)
def test_numbers(text, readings):
    assert parse_number(text) == set(map(Fraction, readings))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2 weeks", "14 days"),
        ("1,5 Std", "90 minutes"),
        ("half an hour", "30 min"),
        ("an hour and a half", "anderthalb Stunden"),
        ("1.6 m", "160 cm"),
        ("a year", "12 months"),
        ("2 pm", "14:00"),
        ("3 March 2026", "2026-03-03"),
        ("March 3rd", "3. März"),
        ("v2.0", "2.0.0"),
    ],
)
def test_equal_values_are_spelt_alike(first, second):
    assert harmonise(f"It is {first}.", f"Make it {second}!") == (f"It is {first}.", f"Make it {first}!")


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (("2 weeks", "10 days"), ("14 days", "10 days")),
        (("version 1.10", "version 1.1"), ("version 1.10", "version 1.1")),
        (("twice a week", "7 days"), ("twice a week", "7 days")),
    ],
)
def test_unequal_values_stay_unequal(pair, expected):
    assert harmonise(*pair) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (line("Drying takes 2 weeks"), line("Drying takes 14 days.")),
        (line("Room 12 seats eight"), line("Room 14 seats twenty")),
        (line("Is due in May", "Invoice 1041"), line("Is due in June", "Invoice 1042")),
        (line("db-01 runs Debian"), line("db-02 runs Alpine")),
        (line("On 3 March Ida flew to Rome"), line("On 9 May Ida flew to Oslo")),
        (line("Ida met the landlord", "2026-03-03"), line("Ida met the plumber", "2026-05-09")),
        (line("Ida created Kilnwatch"), line("Ida created Glazebook")),
    ],
)
def test_these_never_conflict(first, second):
    assert cannot_conflict(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("We meet in room 12", "We meet in room 14"),
        ("Room 12 is the meeting room", "Room 14 is the meeting room"),
        ("Python 3.11 is required", "Python 3.12 is required"),
        ("The lease was signed on 3 March", "The lease was signed on 9 May"),
        ("Ida created Kilnwatch", "Ola created Kilnwatch"),
        ("Kilnwatch was created by Ida", "Kilnwatch was created by Ola"),
        ("Ida speaks Dutch", "Ida speaks only Greek"),
        ("Keep it at -5 degrees", "Keep it at 5 degrees"),
    ],
)
def test_these_reach_the_judge(first, second):
    assert cannot_conflict(line(first), line(second)) == ""


@pytest.mark.parametrize(
    ("older", "newer", "kind"),
    [
        ("The shop opens at nine", "The shop opens at ten", "hard"),
        ("I live in Porto", "I moved to Leipzig", "temporal"),
        ("Der Laden öffnet um neun", "Seit Mai öffnet der Laden um zehn", "temporal"),
        ("Dogs are never let in", "Dogs that guide the blind come in", "contextual"),
        ("I never keep a seedling", "A seedling I grew myself stays", "contextual"),
        ("Wir liefern nie samstags", "Als Ausnahme liefern wir Torten samstags", "contextual"),
        ("Dogs are never let in", "Dogs come in, no exceptions", "hard"),
    ],
)
def test_kinds_of_tension(older, newer, kind):
    first, second = line(older), line(newer)
    found = of_conflict(first, second)
    assert (found.kind, found.newer) == (kind, second if kind == "temporal" else None)


def test_ordered_windows_are_evidence_and_creation_dates_only_a_hint():
    first, second = (
        line("Opens at nine", head="valid_from: 2026-01-01\n"),
        line("Opens at ten", head="valid_from: 2026-05-01\n"),
    )
    found = of_conflict(first, second)
    assert (found.kind, found.newer, found.is_hint, found.since) == (
        "temporal",
        second,
        False,
        date(2026, 5, 1),
    )
    first, second = (
        line("Opens at nine", head="created: 2026-01-01\n"),
        line("Opens at ten", head="created: 2026-05-01\n"),
    )
    found = of_conflict(first, second)
    assert (found.kind, found.newer, found.is_hint) == ("hard", second, True)


@pytest.mark.parametrize(
    ("line", "other", "expected"),
    [
        ("In on Friday and back by Tuesday", "It takes 2 weeks", "In on Friday and back within 4 days"),
        ("Am Montag gebracht, bis Mittwoch da", "9 Tage", "Am Montag gebracht, innerhalb von 2 Tagen da"),
        ("In on Friday and back by Tuesday", "It is back by Monday", "In on Friday and back by Tuesday"),
        ("The report is due by Tuesday", "It takes 2 weeks", "The report is due by Tuesday"),
    ],
)
def test_a_span_of_weekdays_is_a_lead_time_beside_a_duration(line, other, expected):
    assert harmonise(line, other)[0] == harmonise(other, line)[1] == expected
