"""The `crystalline` profile, which must read a file exactly as Crystalline does."""

from datetime import date

import pytest

from engramlint import line_hash, norm, slug

MANIFEST = "---\ntype: manifest\n---\n"


@pytest.fixture
def strict(note):
    return lambda content: note(content, "crystalline")


def test_normal_forms():
    assert slug("Glazes/Grün - v2.md") == "glazes/gr-n---v2"
    assert norm("Grün, ÖL_and  Wax!") == "grün Öl and wax"
    assert line_hash("The kiln is  fired on Mondays").startswith("46eaeaac5722a9954e99a316066b7550")
    assert line_hash("a\x1cb") != line_hash("a b") == line_hash("a\u2003b")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("- [tip] Dry #slow first (winter) #clay", [("tip", "Dry #slow first (winter)", ("clay",), "")]),
        ("- [tip] Dry #a #b (per Ida)", [("tip", "Dry", ("a", "b"), "per Ida")]),
        ("- [tip] See [it](a.md)", [("tip", "See [it]", (), "a.md")]),
        ("- [tip] Dry\nslowly\n  indoors\n> no", [("tip", "Dry slowly indoors", (), "")]),
        ("- [tip] Use `x`\n  - nested", [("tip", "Use `x`", (), "")]),
        ("- [tip] See [[Kiln\nlater", [("tip", "See [[Kiln", (), "")]),
        ("<!--\n- [tip] Shown\n\n-->", [("tip", "Shown", (), "")]),
        ("- [ ] a\n- [x] a\n- [~] a\n- [^1] a\n- [a](b)\n- [a][b]\n- [] a", []),
        ("* [tip] a\n\n - [tip] a\n\n> - [tip] a", []),
        ("````\n```\n- [tip] a\n````", []),
    ],
)
def test_observations(strict, body, expected):
    assert [observation[:4] for observation in strict(body).observations] == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("- part_of [[Kiln]] since May", [("part_of", "Kiln")]),
        ('- "is part of" [[Kiln]]', [("is part of", "Kiln")]),
        ("- See\n  [[Kiln]]", [("See", "Kiln")]),
        ("- part_of [Kiln](../the%20kiln.md#door)", [("part_of", "../the kiln.md")]),
        ("- See [Kiln](kiln.md)", [("links_to", "kiln.md")]),
        ("- part_of [web](https://example.org) and [Kiln](kiln.md)", [("links_to", "kiln.md")]),
        ("- two words [[Kiln]]", [("links_to", "Kiln")]),
        ("- part_of [[Kiln]], [[Kiln]], [[Kiln|it]]", [("part_of", "Kiln"), ("links_to", "Kiln")]),
        ("    [[Indented]]", [("links_to", "Indented")]),
        ("# [[Heading]]\n`[[Code]]` [[|label]]\n~~~\n[[Fenced]]", []),
    ],
)
def test_links(strict, body, expected):
    assert [(link.relation, link.target) for link in strict(body).links] == expected


@pytest.mark.parametrize(
    ("content", "readable", "kinds"),
    [
        (b"\xef\xbb\xbf---\ntitle: A\n---\n", True, ["encoding"]),
        (b"---\r\ntitle: A\r\n---\r\n", True, []),
        (b"a\0b\n\n", False, ["encoding"]),
        (b"Gr\xfcn", False, ["unreadable"]),
        (b"---\na: 1\na: 2\n---\n", False, ["repeated-key"]),
        (b"---\na: {b: 1, b: 2}\n---\n", False, ["unreadable"]),
        (b"---\n- a\n---\n", False, ["unreadable"]),
        (b"---\ntitle: A\n", True, ["ignored-frontmatter"]),
        (b"\n---\ntitle: A\n---\n", True, ["ignored-frontmatter"]),
        (b"---\nvalid_to: 31.01.2026\nsource_date: soon\ntimestamp: 2026-01-01\n---\n", True, ["date"] * 3),
    ],
)
def test_problems(strict, content, readable, kinds):
    engram = strict(content)
    assert (engram.readable, [problem.kind for problem in engram.problems]) == (readable, kinds)


@pytest.mark.parametrize(
    ("lines", "field", "day"),
    [
        ("stale_after: 2026-02-30\nreview_after: 2026-03-01", "stale_after", date(2026, 3, 1)),
        ("verified: {by: 'human:ida', at: 2026-03-01T23:30:00-05:00}", "verified", date(2026, 3, 1)),
        ("verified: {by: 'human:ida'}\nlast_verified: 2026-01-02", "verified", date(2026, 1, 2)),
        ("verified: [{by: a/1, at: 2026-03-01T00:00:00Z}, {at: 2026-04-01T00:00:00Z}]", "verified", None),
        ("valid_until: 2026-03-01", "valid_to", None),
    ],
)
def test_dates(strict, lines, field, day):
    found = getattr(strict(f"---\n{lines}\n---\n"), field)
    assert (found and found.date) == day


@pytest.mark.parametrize(
    ("status", "kind"),
    [("' Stable '", "current"), ("poc", "speculative"), ("legacy", "retired"), ("accepted", "none")],
)
def test_status_classes(strict, status, kind):
    assert strict(f"---\nstatus: {status}\n---\n").status.kind == kind


def test_acknowledgments(strict):
    engram = strict("---\nevolve_ack:\n- {rule: v104}\n- {note: x}\n- {rule: V102, scope: [a]}\n---\n")
    assert [(entry.rule, entry.scope, entry.line) for entry in engram.acknowledgments] == [("V104", "", 3)]
    assert [(problem.kind, problem.line) for problem in engram.problems] == [
        ("acknowledgment", 4),
        ("acknowledgment", 5),
    ]


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("[[gear/kiln]]", "studio/gear/kiln.md"),
        ("[[THE KILN#Door|it]]", "studio/gear/kiln.md"),
        ("[[gear/kiln.md]]", "studio/gear/kiln.md"),
        ("[[F# Notes]]", "studio/f.md"),
        ("[[m-2: Plan]]", "studio/plan.md"),
        ("[[shop:Till]]", "shop/till.md"),
        ("[[Broken Pot]]", "studio/broken-pot.md"),
        ("[[Gear/Kiln]]", "missing-note"),
        ("[[kiln]]", "missing-note"),
        ("[[Till]]", "missing-note"),
        ("[a](../shop/till.md)", "unchecked"),
        ("[a](index.md)", "unchecked"),
        ("[a](assets/gone.md)", "missing-file"),
    ],
)
def test_resolution(load, link, expected):
    archive = load(
        {
            "studio/MANIFEST.md": MANIFEST,
            "shop/MANIFEST.md": MANIFEST,
            "shop/till.md": "---\ntitle: Till\n---\n",
            "studio/gear/kiln.md": "---\ntitle: The Kiln\n---\n",
            "studio/f.md": "---\ntitle: F# Notes\n---\n",
            "studio/plan.md": "---\ntitle: 'm-2: Plan'\n---\n",
            "studio/broken-pot.md": "---\ntitle: a: b\n---\n",
            "studio/hub.md": link,
        }
    )
    (reference,) = archive.references(archive.engram("studio/hub.md"))
    assert (reference.target.path if reference.target else reference.state) == expected


def test_files_that_are_not_engrams(load):
    manifest = "---\nreflection: on\n---\n## provisioning\n- skills: tools/skills\n"
    others = ["reflections/a", ".serena/a", "x/index", "log", "Assets/a", "tools/skills/a", ".a"]
    engrams = ["Index.md", "MANIFEST.md", "a.MD", "x/MANIFEST.md", "x/assets/a.md"]
    files = dict.fromkeys([*engrams, "a.markdown", *(f"{name}.md" for name in others)], "")
    archive = load(files | {"MANIFEST.md": manifest})
    assert [engram.path for engram in archive.engrams] == engrams
    assert len(archive.domains) == 1
