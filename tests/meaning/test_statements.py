import pytest
from hypothesis import given
from hypothesis import strategies as st

from engramlint import Domain
from engramlint.archive.parse import parse
from engramlint.archive.profiles import NOTES
from engramlint.meaning.statements import statements_of
from engramlint.meaning.wording import MAX_PIECE, clean_title

FILLER = "## Related\n\n" + "- [[Another]]\n" * 5


def statements(text, mode="auto"):
    return statements_of(parse("kiln.md", text.encode(), Domain("default", "", NOTES, "")), mode)


def readings(text, mode="auto"):
    return [statement.reading for statement in statements(text, mode)]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("observations", ["It is blue"]),
        ("auto", ["It is blue"]),
        ("all", ["It is blue", "The kiln runs on gas."]),
    ],
)
def test_modes(mode, expected):
    assert readings("The kiln runs on gas.\n\n- [fact] It is blue #colour\n", mode) == expected


@pytest.mark.parametrize(
    "line",
    [
        "- [ ] Order more clay before Friday.",
        "- Good, because the kiln is cheap to run.",
        "- [[Glazes]] - how we mix them.",
        "- [The long guide to firing](guide.md)",
        "- relates_to [[Glazes]] for the most part",
        "Is the kiln big enough for the vases?",
        "The kiln was cracked after the storm.",
        "Fixed the thermostat in PR #123.",
        "**Evidence**: Three pots are cracked.",
        "We use a gas kiln. #rejected",
        "Alternatives:\n\n- We use a gas kiln.",
        "## Rejected\n\nWe use a gas kiln.",
        "```\nThe kiln runs on gas.\n```",
        "<!-- The kiln runs on gas. -->",
        "✅ `a/b`.",
    ],
)
def test_what_claims_nothing_is_left_out(line):
    assert readings(f"# Kiln\n\n{line}\n\n{FILLER}") == []


@pytest.mark.parametrize(
    "line",
    [
        "The kiln runs on gas",
        "Never open the kiln while hot",
        "We moved the kiln to the shed.",
        "Der Ofen steht im Hof",
    ],
)
def test_standing_claims_are_read(line):
    assert readings(f"# Kiln\n\n- {line}\n\n{FILLER}") == [line]


@pytest.mark.parametrize(
    "line", ["[todo] Buy a gas kiln", "[decision] Use a gas kiln #rejected", "[fact] 42"]
)
def test_observations_that_claim_nothing(line):
    assert readings(f"- {line}\n") == []


def test_a_decision_record_gives_its_decision_alone():
    text = (
        "# 4. Fuel\n\n## Context\n\nWood is dear.\n\n## Decision\n\nWe fire with gas.\n\n"
        "## Consequences\n\nIt is loud.\n"
    )
    assert [statement.in_context for statement in statements(text)] == ["Fuel: We fire with gas."]


def test_description_and_heading():
    text = "---\ntitle: Kiln\ndescription: The kiln seats forty pots.\n---\n\n## Cooling\n\nIt takes a day.\n"
    found = [(statement.in_context, statement.line) for statement in statements(text)]
    assert found == [("Kiln: The kiln seats forty pots.", 3), ("Kiln / Cooling: It takes a day.", 8)]


def test_a_wrapped_paragraph_gives_each_sentence_its_own_place():
    first = "The kiln " + "is very " * 18 + "large."
    (_, second) = statements(f"{first} Glaze firings\ntake nine hours.\n")
    assert (second.text, second.line, second.column) == ("Glaze firings take nine hours.", 1, len(first) + 2)
    assert (second.end_line, second.end_column) == (2, 17)


def test_a_long_line_is_split_and_keeps_one_hash():
    found = statements(
        "- [fact] " + "".join(f"shelf {n} holds the bowls; " for n in range(60)) + "the end is here\n"
    )
    assert found[-1].reading.endswith("the end is here")
    assert max(len(statement.reading) for statement in found) <= MAX_PIECE
    assert len({statement.hash for statement in found}) == 1


@pytest.mark.parametrize(
    ("title", "cleaned"),
    [
        ("ADR-005-use-queues", "use queues"),
        ("ADR-024 Use queues", "Use queues"),
        ("12. Use queues", "Use queues"),
        ("2026-04-22 - keep the logs", "keep the logs"),
        ("Skill-Cache-004: Warm starts (88%)", "Warm starts"),
        ("Memory 0412", ""),
        ("note-17", ""),
        ("2026-03-04", ""),
        ("Python 3.11 upgrade", "Python 3.11 upgrade"),
        ("Room 12", "Room 12"),
    ],
)
def test_titles_lose_serial_numbers_and_dates(title, cleaned):
    assert clean_title(title) == cleaned


PARTS = [
    "- ",
    "# ",
    "> ",
    "\n",
    "\n\n",
    "**Rule**: ",
    "[fact] ",
    "It is. ",
    "é",
    "`",
    "[[",
    "]]",
    ":",
    " ",
    "Dry pots ",
    ".",
]


@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join))
def test_every_statement_lies_inside_the_file(text):
    for statement in statements(text, "all"):
        assert 1 <= statement.line <= statement.end_line <= text.count("\n") + 1
        assert statement.reading


@pytest.mark.parametrize(
    ("box", "column"),
    [
        ("!!! note\n    {}", 5),
        ('???+ warning inline end "Mind this"\n    {}', 5),
        (":::tip Mind this\n{}\n:::", 1),
        ("::::{{note}}\n{}\n::::", 1),
        ("> [!NOTE]\n> {}", 3),
    ],
)
def test_the_marker_of_an_admonition_is_no_part_of_its_statement(box, column):
    claim = "The kiln runs on gas."
    found = statements(box.format(claim) + "\n")
    assert [(one.text, one.line, one.column) for one in found] == [(claim, 2, column)]


def test_a_claim_after_exclamation_marks_is_no_admonition():
    assert len(statements("!!! The kiln must never run unattended\n")) == 1
