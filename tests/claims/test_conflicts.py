from datetime import date, timedelta
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import engramlint
from engramlint.claims.conflicts import Side, find_conflict
from engramlint.claims.model import Claim, Key, Place


def test_one_finding_shows_every_side(claims):
    claims.hq("a", "Boston", 'source: "tool:filings", confidence: 0.9')
    claims.note("b", body="- [fact] acme HQ: Paris")
    claims.note("c", title="Acme", hq="Rome")
    (finding,) = claims.findings()
    assert finding["message"] == "`Acme.hq` has 3 values at once: `Boston`, `Paris` and `Rome`"
    assert [(at["path"], at["line"]) for at in (finding, *finding["related"])] == [
        ("a.md", 3),
        ("b.md", 1),
        ("c.md", 3),
    ]
    assert finding["data"]["sides"][0]["source"] == "tool:filings"


def test_the_relation_must_be_single_valued(claims):
    claims.note("a", "subject: Acme, relation: sells, value: nails")
    claims.note("b", "subject: Acme, relation: sells, value: screws")
    assert claims.codes() == []
    assert "has 2 values" in claims.run("claims", "get", "Acme.sells").err


@pytest.mark.parametrize(
    ("subject", "codes"),
    [
        *(
            (vague, [])
            for vague in ("It", "they", "This company", "Summary", "Step 2", "42", "3.5", "Pricing")
        ),
        *((name, ["C001"]) for name in ("Acme", "IT", "3M", "Globex")),
    ],
)
def test_the_subject_of_a_sentence_must_be_admissible(claims, subject, codes):
    claims.note("globex")
    for name, value in (("a", 1), ("b", 2)):
        claims.note(name, body=f"## Pricing\n## Globex\n- [fact] {subject} margin: {value}")
    assert claims.codes() == codes


@pytest.mark.parametrize(("subject", "codes"), [("It", ["C001"]), ("Summary", ["C001"]), ("42", [])])
def test_a_listed_subject_is_admissible_unless_a_number(claims, subject, codes):
    claims.note("a", f"subject: {subject}, relation: margin, value: 1")
    claims.note("b", "relation: margin, value: 2", title=subject)
    assert claims.codes() == codes


def test_notes_named_like_any_other_share_no_subject(claims):
    claims.note("a/README", body="version:: 1")
    claims.note("b/README", body="version:: 2")
    assert claims.codes() == []


def test_one_engram_does_not_conflict_with_itself(claims):
    claims.note("a", body="- [fact] Acme hq: Boston\n- [fact] Acme hq: Paris")
    assert claims.codes() == []


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("b", {"status": "archived"}),
        ("b", {"status": "draft"}),
        ("b", {"valid_to": "2026-12-24"}),
        ("archive/b", {}),
        ("templates/b", {}),
    ],
)
def test_both_engrams_must_be_in_force(claims, name, keys):
    claims.hq("a", "Boston")
    claims.hq(name, "Paris", **keys)
    assert claims.codes() == []
    assert claims.get("Acme.hq") == "Boston"


SAME = [
    ("margin", "4.1e9", "4,100,000,000"),
    ("margin", "4.1 billion", "4.100.000.000"),
    ("price", "$4.1bn", "4,100 million USD"),
    ("price", "1.10", "1.1"),
    ("price", "12,50 €", "EUR 12.5"),
    ("margin", "40", "40.0%"),
    ("margin", "0.4", "40 percent"),
    ("hq", "0.080", ".08"),
    ("hq", "1.5 km", "1500m"),
    ("hq", "2 hours", "120 Minuten"),
    ("hq", "2026-03-01", "1 March 2026"),
    ("hq", "01.03.2026", "March 1st, 2026"),
    ("hq", "2026", "2026-03-01"),
    ("hq", "yes", "True"),
    ("hq", "boston.", "**Boston**"),
    ("hq", "NYC", "new york"),
    ("hq", "[[NYC]]", "New York"),
    ("hq", "[[cities/muc|there]]", "München"),
    ("hq", "[it](cities/muc.md)", "[[Munich#Centre]]"),
    ("version", "v1.2.0", "1.2"),
]
DIFFERENT = [
    ("version", "1.10", "1.1"),
    ("version", "2.50", "2.5"),
    ("uses", "3.10", "3.1"),
    ("uses", "1.2.10", "1.2.1"),
    ("uses", "C++", "C#"),
    ("hq", "5 km", "5 m"),
    ("hq", "-5", "5"),
    ("price", "$5", "5 €"),
    ("margin", "9007199254740993", "9007199254740992"),
    ("margin", "1e999999999", "2"),
    ("hq", "2026-03-01", "2026-01-03"),
    ("hq", "2026-03-01 10:00", "2026-03-01 11:00"),
    ("hq", "[[Munich]]", "[[NYC]]"),
]


@pytest.mark.parametrize(("relation", "one", "other"), SAME + DIFFERENT)
def test_values_are_compared_by_meaning(claims, relation, one, other):
    claims.configure("aliases: {New York: [NYC]}")
    claims.note("cities/muc", title="Munich", aliases="[München]")
    for name, value in (("a", one), ("b", other)):
        claims.note(name, f'subject: Acme, relation: {relation}, value: "{value}"')
    assert claims.codes() == ["C001"] * ((relation, one, other) in DIFFERENT)


def test_a_loose_value_does_not_tie_two_exact_ones(claims):
    for name, value in (("a", "5"), ("b", "5 km"), ("c", "5 kg")):
        claims.hq(name, value)
    assert claims.codes() == ["C001"]


def test_subjects_are_matched_through_aliases_and_links(claims):
    claims.configure("aliases: {Acme Corporation: [ACME Corp]}")
    claims.note("acme", title="Acme Corporation", margin=1)
    claims.note("b", body="- [fact] [[acme]] margin: 2\n")
    claims.note("c", body="- [fact] Acme Corp margin: 3\n")
    (finding,) = claims.findings()
    assert len(finding["related"]) == 2


def test_a_supersession_joins_even_through_a_third_engram(claims):
    claims.hq("a", "Boston")
    claims.note("b", body="- supersedes [[a]]")
    claims.hq("c", "Paris", body="- supersedes [[b]]")
    assert claims.codes() == []
    assert claims.get("Acme.hq") == "Paris"
    claims.hq("d", "Rome")
    assert [side["value"] for side in claims.findings()[0]["data"]["sides"]] == ["Paris", "Rome"]


def test_a_future_successor_joins_but_does_not_yet_replace(claims):
    claims.hq("a", "Boston")
    claims.hq("b", "Paris", body="- supersedes [[a]]", valid_from="2027-06-01")
    assert claims.codes() == []
    assert claims.get("Acme.hq") == "Boston"


@pytest.mark.parametrize(
    "notes",
    [
        [("2026-03-01-dana", {"title": "Dana"}), ("2026-04-01-dana", {"title": "Dana"})],
        [
            ("a", {"title": "Call with Dana", "date": "2026-03-01"}),
            ("b", {"title": "Call with Dana", "date": "2026-04-01"}),
        ],
        [("a", {"title": "2026-03-01 Dana"}), ("b", {"title": "2026-04-01 Dana"})],
    ],
)
def test_dated_notes_that_share_a_person_never_conflict(claims, notes):
    claims.note("dana", title="Dana")
    for (name, keys), place in zip(notes, ("Boston", "Paris"), strict=True):
        claims.note(name, body=f"- with [[Dana]]\n- [fact] location: {place}", **keys)
    assert claims.codes() == []


@pytest.mark.parametrize(
    ("first", "second", "codes", "value"),
    [
        ("", "", ["C001"], None),
        ("", "valid_from: 2026-01-01", ["C001"], None),
        ("valid_from: 2026-01-01", "valid_from: 2026-01-01", ["C001"], None),
        ("valid_from: 2025, valid_to: 2027-01-01", "valid_from: 2027-01-01, valid_to: 2028", ["C001"], None),
        ("valid_from: 2020, valid_to: 2022", "valid_from: 2021, valid_to: 2023", ["C001"], None),
        ("valid_from: 2025, valid_to: 2027", "valid_from: 2026", ["C001"], None),
        ("valid_from: 2020-01-01", "valid_from: 2026-01-01", ["C002"], "Paris"),
        ("valid_from: 2020-01-01", "valid_from: 2027-01-01", ["C002"], "Boston"),
        ("valid_to: 2026-12-31", "valid_from: 2027-01-01", [], "Boston"),
        ("valid_to: 2025-12-31", "", [], "Paris"),
    ],
)
def test_time_classifies(claims, first, second, codes, value):
    claims.hq("a", "Boston", first)
    claims.hq("b", "Paris", second)
    assert claims.codes() == codes
    assert claims.get("Acme.hq") == value


def test_a_succession_stands_on_the_older_claim(claims):
    claims.hq("a", "Paris", valid_from="2026-01-01")
    claims.hq("b", "Boston", valid_from="2020-01-01")
    (finding,) = claims.findings()
    assert finding["path"] == "b.md"
    assert "supersedes it: end this claim with `valid_to: 2025-12-31`" in finding["hint"]


def test_creation_time_is_only_a_hint(claims):
    claims.hq("a", "Boston", created="2020-01-01")
    claims.hq("b", "Paris", created="2026-01-01")
    (finding,) = claims.findings()
    assert finding["code"] == "C001"
    assert "b.md was created last (2026-01-01), but creation time is only a hint" in finding["hint"]


def test_an_acknowledgment_ends_with_a_new_value(claims):
    claims.hq("a", "Boston")
    claims.hq("b", "Paris")
    assert claims.run("ack", claims.id("C001"), "--note", "two seats").status == 0
    assert claims.codes() == []
    claims.hq("b", "Rome")
    assert claims.codes() == ["C001"]


def test_the_python_api_refuses_a_disputed_value(claims):
    claims.hq("a", '"[[Boston]]"')
    assert engramlint.claim_value("acme.HQ") == "Boston"
    claims.hq("b", "Paris")
    with pytest.raises(engramlint.Disputed, match=r"`Paris` at b\.md:3"):
        engramlint.claim_value("Acme.hq")
    with pytest.raises(engramlint.NoValue, match=r"did you mean `Acme\.hq`"):
        engramlint.claim_value("Acne.hq")
    assert [claim.value for claim in engramlint.read_claims()] == ["[[Boston]]", "Paris"]


START = date(2030, 1, 1)
DAYS = st.none() | st.integers(0, 9).map(lambda days: START + timedelta(days))


@given(st.lists(st.tuples(DAYS, DAYS, st.integers(0, 3), st.sampled_from("abcd")), max_size=12))
def test_the_sweep_finds_what_comparing_all_pairs_does(rows):
    sides = []
    for start, end, value, voice in rows:
        window = sorted((start, end)) if start and end else (start, end)
        sides.append(
            Side(Claim(voice, Place(1, 1, 1), "claims", Key("", ""), "", "", "", *window), value, voice)
        )
    pairs = [
        (one.claim, other.claim)
        for one, other in permutations(sides, 2)
        if one.value != other.value
        and one.voice != other.voice
        and one.claim.start <= other.claim.end
        and other.claim.start <= one.claim.end
    ]
    conflict = find_conflict(sides, START)
    assert set(conflict.claims if conflict else ()) == {one for one, _ in pairs}
    if conflict:
        in_turn = all(a.is_open_ended and b.is_open_ended and a.start != b.start for a, b in pairs)
        assert conflict.is_succession == in_turn
