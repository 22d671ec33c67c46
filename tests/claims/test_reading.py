import codecs
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engramlint.archive.engram import Domain
from engramlint.archive.parse import parse
from engramlint.archive.profiles import NOTES
from engramlint.claims.prose import statements


@pytest.mark.parametrize(
    ("body", "key", "value"),
    [
        ("- [fact] Acme headquartered_in: Boston", "Acme.headquartered_in", "Boston"),
        ("- [fact] Acme is headquartered in Boston.", "Acme.headquartered_in", "Boston"),
        ("- [fact] **Acme** is now headquartered in Boston #hq (10-K)", "Acme.headquartered_in", "Boston"),
        ("- [fact] Acme is headquartered in Boston, and has 40 staff", "Acme.headquartered_in", "Boston"),
        (
            "- [fact] Acme Inc. is headquartered in St. Louis, MO",
            "Acme Inc..headquartered_in",
            "St. Louis, MO",
        ),
        ("- [fact] [[Acme]] is headquartered in\n  [[Boston]]", "Acme.headquartered_in", "[[Boston]]"),
        ("- [fact] Headquartered in Boston", "Globex.headquartered_in", "Boston"),
        ("- [fact] Acme's margin is 40%", "Acme.margin", "40%"),
        ("- [fact] The margin of Acme is 40", "Acme.margin", "40"),
        ("- [fact] Acme has a margin of 40", "Acme.margin", "40"),
        ("- [fact] Acme.margin = 40", "Acme.margin", "40"),
        ("- [fact] Dana May works at Acme", "Dana May.works_at", "Acme"),
        ("- [fact] Acme uses Postgres", "Acme.uses", "Postgres"),
        ("- [fact] Acme's current margin is 40", "Acme.margin", "40"),
        ("- [fact] margin: 40", "Globex.margin", "40"),
        ("- [fact] **Margin:** 40", "Globex.margin", "40"),
        ("- headquartered_in [[Boston]]", "Globex.headquartered_in", "[[Boston]]"),
        ('- "headquartered in" [[Boston]] (per Ida)', "Globex.headquartered_in", "[[Boston]]"),
        ("- headquartered_in:: [[Boston]]", "Globex.headquartered_in", "[[Boston]]"),
        ("Some text\nmargin:: 40", "Globex.margin", "40"),
        ("It went well [margin:: 40] that year", "Globex.margin", "40"),
    ],
)
def test_ordinary_writing_is_read(claims, body, key, value):
    claims.note("globex", body=body, title="Globex")
    assert [(claim["key"], claim["value"]) for claim in claims.listed()] == [(key, value)]


@pytest.mark.parametrize(
    "body",
    [
        "- [fact] Acme is not headquartered in Boston",
        "- [fact] Acme isn't headquartered in Boston",
        "- [fact] Acme was headquartered in Boston",
        "- [fact] Acme will be headquartered in Boston",
        "- [fact] If Acme is headquartered in Boston, it pays less",
        "- [fact] Is Acme headquartered in Boston?",
        "- [idea] Acme is headquartered in Boston",
        "- [fact] Acme is headquartered in Boston #rejected",
        "- [fact] Acme margin rose sharply",
        "- [fact] Acme's margin is not 40",
        "- [fact] Acme's margin is higher than ours",
        "- [fact] Acme gross_margin: 40",
        "- [fact] Gross margin: 40",
        "- [fact] Acme's former hq is Boston",
        "- [fact] Acme founded_in: 1999",
        "- [fact] margin: TBD",
        "```\nmargin:: 40\n```",
        "Write `[margin:: 40]` for that",
        "<!--\nmargin:: 40\n-->",
        "%%\nmargin:: 40\n%%",
    ],
)
def test_what_asserts_nothing_is_not_read(claims, body):
    claims.note("globex", body=body)
    assert claims.listed() == []


def test_a_frontmatter_key_is_a_claim_about_the_title(claims):
    claims.note("a", title="Acme", margin=40, hq="[[Boston]]", source='"tool:x"', confidence=0.5)
    assert [(c["key"], c["value"], c["line"], c["source"], c["confidence"]) for c in claims.listed()] == [
        ("Acme.margin", "40", 3, "tool:x", 0.5),
        ("Acme.hq", "[[Boston]]", 4, "tool:x", 0.5),
    ]


def test_a_sentence_can_carry_its_window(claims):
    claims.note("a", body="- [fact] Dana works at Acme from 2020 to March 2024\n- [fact] price: 1900 to 2000")
    assert [(c["value"], c["valid_from"], c["valid_to"]) for c in claims.listed()] == [
        ("Acme", "2020-01-01", "2024-03-31"),
        ("1900 to 2000", None, None),
    ]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{relation: hq}", "no `value`"),
        ("{value: x}", "no `relation`"),
        ("just text", "not a mapping"),
        ("{relation: hq, value: [a, b]}", "`value` must be a single value"),
        ("{relation: hq, value: 4,100}", "quote a value that contains a comma"),
        ("{relation: hq, value: x, sorce: y}", "did you mean `source`"),
        ("{relation: hq, value: x, confidence: 7}", "from 0 to 1"),
        ("{relation: hq, value: x, confidence: nan}", "from 0 to 1"),
        ("{relation: hq, value: x, valid_from: 2026-02-30}", "not a day of the calendar"),
        ("{relation: hq, value: x, valid_from: 2026-02-03, valid_to: 2026-01-01}", "before"),
        ("{relation: hq, value: x, based_on: [nothing]}", "Subject.relation"),
    ],
)
def test_a_malformed_claim_is_a_finding_at_its_line(claims, entry, cause):
    claims.vault.write({"a.md": f"---\nclaims:\n- {{relation: tax, value: 1}}\n- {entry}\n---\n"})
    (finding,) = claims.findings()
    assert (finding["code"], finding["line"]) == ("C006", 4)
    assert cause in finding["message"]
    assert len(claims.listed()) == 1


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
        lambda text: text.encode("cp1252"),
    ],
)
def test_files_as_people_save_them(claims, save):
    text = "---\ntitle: Müller\nclaims:\n- {relation: hq, value: Köln}\n---\nmargin:: 4\n- [fact] tax: 5\n"
    claims.vault.write({"a.md": text})
    expected = claims.listed()
    claims.vault.write({"a.md": save(text)})
    assert len(expected) == 3
    assert claims.listed() == expected


def test_relations_that_look_single_valued_are_suggested(vault):
    vault.write(
        {
            "a.md": "---\ntitle: Acme\ntags: [x]\nfounded: 1999\n---\n- sells [[X]]\n- sells [[Y]]\n",
            "b.md": "---\ntags: [x]\n---\n- [fact] Acme founded: 2001\n- sells [[X]]\n- sells [[Z]]\n",
        }
    )
    assert vault.run("claims", "--format", "json").json["suggestions"] == [
        {"relation": "founded", "engrams": 2, "subjects": 1, "disagreements": 1}
    ]
    assert "founded  (2 engrams, 1 subject, 1 with different values)" in vault.run("claims").out


def test_nothing_is_loaded_or_found_while_nothing_is_declared(vault):
    vault.write({"a.md": "---\nclaims: [nonsense]\n---\n"})
    code = "import engramlint, sys; print(len(engramlint.check()), *sorted(sys.modules))"
    count, *modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert count == "0"
    assert [name for name in modules if ".claims." in name or name == "simpleeval"] == [
        "engramlint.claims.plugin"
    ]


def test_an_unknown_setting_is_one_error(claims):
    claims.configure("alias: {}")
    claims.note("a")
    result = claims.run("check")
    assert result.status == 2
    assert result.err.count(".engramlint.yaml:3:3: unknown key `claims.alias`; did you mean `aliases`?") == 1


WORDS = [
    "Acme",
    "is",
    "margin",
    "works",
    "at",
    "of",
    ":",
    "::",
    "since",
    "2020",
    "[[x]]",
    "[",
    "*",
    "'s",
    "The",
    "%%",
]


@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(["", " ", " ", "\n"])), max_size=12))
def test_any_wording_gives_whole_statements(words):
    text = "- [fact] " + "".join(word + gap for word, gap in words)
    engram = parse("a.md", text.encode(), Domain("default", "", NOTES, ""))
    for statement in statements(engram, {"margin": "margin", "worksat": "works_at"}):
        assert statement.value.strip()
        assert statement.relation in ("margin", "works_at")
        assert statement.place.line <= len(engram.lines)
