"""The `notes` profile, on what people and their tools write."""

from datetime import date

import pytest

from engramlint.archive.dates import parse_date


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("No status.", "current"),
        ("---\nStatus: [Entwurf]\n---\n", "speculative"),
        ("---\nstatus: done\n---\n", "none"),
        ("---\nstatus: '#status/draft'\n---\n", "speculative"),
        ("---\nstatus: active\n---\nStatus: rejected", "current"),
        ("# A\n## Status\n\nRejected\n", "retired"),
        ("# A\n## Status\n<!-- pick one -->\n\n`rejected`\n", "retired"),
        ("# A\n## Status: PROPOSED\n", "speculative"),
        ("A\n=\nStatus\n-\nAbgelehnt\n", "retired"),
        ("# A\n**Status**: ✅ Draft\n", "speculative"),
        ("# A\n* **Status:** ~~accepted~~ deprecated\n", "retired"),
        ("# A\n| Field | Value |\n|-|-|\n| Status | Draft |\n", "speculative"),
        ("status:: draft\n\n- A block", "speculative"),
        ("# A\nStatus: Durch ADR-0005 ersetzt", "retired"),
        ("# A\nStatus: ersetzt ADR-0005", "current"),
        ("# A\nStatus: superseded in part", "current"),
        ("# A\n## Option 1\nStatus: rejected\n", "current"),
        ("# A\n## Options\n### Status\nRejected\n", "current"),
        ("- Gas\n  - Status: rejected\n", "current"),
        ("# Gas\nStatus: rejected\n# Wood\nStatus: accepted\n", "current"),
        ("# A\n```\nStatus: rejected\n```\n", "current"),
    ],
)
def test_status(note, content, kind):
    assert note(content).status.kind == kind


@pytest.mark.parametrize(
    "text",
    [
        *("31.01.2026", "31.1.26", "2026/1/31", "1/31/2026", "31/01/2026", "20260131", "2026‑01‑31"),
        *("31 Jan 2026", "January 31st, 2026 at 5:00 PM", "Sa, 31. Januar 2026", "[[2026-01-31]]"),
        *("2026-01-31T23:30:00-05:00", "2026-01-31 08:00 UTC", "20260131T080000Z", "1769860800000"),
        *("Sat Jan 31 2026 08:00:00 GMT+0100 (CET)", "Sat Jan 31 08:00:00 2026", "2026-01", "Jan 2026"),
    ],
)
def test_date_spellings(text):
    assert parse_date(text, period_end=True) == date(2026, 1, 31)


@pytest.mark.parametrize(
    ("content", "field", "day"),
    [
        ("# 1. Gas\n\nDate: 2017-06-30\n\n## Status\n", "recorded_at", date(2017, 6, 30)),
        ("# Gas\n\n* **Datum:** 3. Ma\u0308rz 2020\n", "recorded_at", date(2020, 3, 3)),
        ("# Gas\n## Meeting\nDate: 2017-06-30\n", "recorded_at", None),
        ("# Lease\nvalid-until:: [[2026-01-31]]\n", "valid_to", date(2026, 1, 31)),
        ("- Passport\n  expires:: 2026-01-31\n", "valid_to", None),
        ("---\nrelations:\n- valid_until: 2020-01-01\n---\n", "valid_to", None),
        ("---\nexpires: never\nend_date: '?'\n---\n", "valid_to", None),
        ("---\nreview_by: Ida Berg\n---\n", "stale_after", None),
        ("---\ndate: last spring\n---\n", "recorded_at", None),
        ('{\n"endDate": "2026-01-31"\n}\n', "valid_to", date(2026, 1, 31)),
    ],
)
def test_date_fields(note, content, field, day):
    engram = note(content)
    found = getattr(engram, field)
    assert (found and found.date, engram.problems) == (day, ())


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("03/04/2027", "2027-04-03 (3 April) or 2027-03-04 (4 March)"),
        ("2026-02-30", "not a day of the calendar"),
        ("next spring", "not a date"),
    ],
)
def test_a_doubtful_date_is_reported(note, value, cause):
    engram = note(f"---\ntitle: A\nexpires: {value}\n---\n")
    (problem,) = engram.problems
    assert (engram.valid_to, problem.line) == (None, 3)
    assert cause in problem.message


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("- supersedes [[A]], [[B]]", "supersedes A, supersedes B"),
        ("---\nreplaces: [[A, B]]\nsuccessor: C\n---\n", "supersedes A, B, superseded_by C"),
        ("---\nsupersedes: ['[[A (parts)]]', ADR-7]\n---\n", "supersedes A (parts), supersedes ADR-7"),
        ("---\nstatus: accepted; supersedes ADR-0045\n---\n", "supersedes 0045"),
        ("# N\n## Status\nAccepted\nSupercedes [1. A](a.md)", "supersedes a.md"),
        ("# N\n- Status: superseded by [x](20200101-x.md)", "superseded_by 20200101-x.md"),
        ("# N\n## Status\nSuperseded on 2024-01-02 by [[A]]", "superseded_by A"),
        ("# N\n## Why\nThis decision is **superseded by [[A]]**.", "superseded_by A"),
        ("# N\n## Supersedes\n\n- [[A]]: too slow\n- [[B]]\n\nSee [[C]]", "supersedes A, supersedes B"),
        ("# N\n## Log\nsuperseded_by:: [[A]]", "superseded_by A"),
        ("Diese Entscheidung wurde durch [[A]] ersetzt.", "superseded_by A"),
        ("Abgelo\u0308st durch [[A]]", "superseded_by A"),
        ("> [!warning] Superseded by [[A]]", "superseded_by A"),
        ("Löst [[A]] ab.", "supersedes A"),
        (
            "---\nstatus: superseded\n---\n# N\n## Why\nReplaced by [[A]], kept only as a record",
            "superseded_by A",
        ),
        ("This ADR in part supersedes [[A]].", "partly_supersedes A"),
        ("Supersedes [[A]], section 3", "partly_supersedes A"),
        ("Supersedes [[A#Ranges]]", "partly_supersedes A#Ranges"),
        ("---\nprevious_version: A\nsuccessor: none\n---\n", ""),
        ("- Nothing here supersedes [[A]]", ""),
        ("Supersedes [[A]] once accepted", ""),
        ("Will be superseded by [[A]]", ""),
        ("- Jenkins: replaced by [[A]]", ""),
        ("- Jenkins\n  - replaced by [[A]]", ""),
        ("- Supersedes:\n- [[A]]", ""),
        ("# Tools\n## Jenkins\nReplaced by [[A]].", ""),
        ("The old act was largely\nsuperseded by [[A]].", ""),
        ("Durch [[A]] wird es schneller.", ""),
    ],
)
def test_supersession(note, content, expected):
    links = [link for link in note(content).links if "supersede" in link.relation]
    assert ", ".join(f"{link.relation} {link.target}" for link in links) == expected


@pytest.mark.parametrize(
    "body",
    [
        *("`[[A]]`", "```\n[[A]]\n```", "    [[A]]", "$x[[A]]$", "<code>[[A]]</code>", "\\[[A]]"),
        *("<!-- [[A]]\n\n[a](a.md) -->", "%% [[A]] %%", "<% tp('[[A]]') %>", "{/* [[A]] */}"),
        *("[[:space:]]", "if [[ -z $X ]]", "[[1, 2]]", "[[{{title}}]]", "[[_TOC_]]", "[[1]](https://a.org)"),
        *("[a](mailto:a@b.org) <a@b.org>", '[a]({{< ref "a.md" >}})'),
    ],
)
def test_not_links(note, body):
    assert note(body).links == ()


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        ("* [fact] Dry\n  slowly #clay\n\t1. [tip] Nested", ["Dry slowly", "Nested"]),
        ("- [fact] Dry #clay <!-- engramlint: ignore V302 -->", ["Dry"]),
        ("- [/] a\n- [x] a\n- [00:12] a\n- [!note] a\n- [a](b)\n- [[A]] a\n\n> - [fact] a", []),
        ("- [Foam] is a tool\n\n[Foam]: https://example.org", []),
        ("%%\n\n- [fact] Hidden\n\n%%", []),
    ],
)
def test_observations(note, body, texts):
    assert [observation.text for observation in note(body).observations] == texts


def test_blocks_leave_out_code_and_comments(note):
    engram = note("# A\n\n%%\nOld\n\n# B\n%%\n\nDry <!-- x -->\nslowly\n\n    code\n\n> 1. Quoted\n")
    assert [(block.text, block.line, block.headings, block.quoted) for block in engram.blocks] == [
        ("Dry slowly", 9, ("A",), False),
        ("Quoted", 14, ("A",), True),
    ]


def test_ignore_comments(note):
    engram = note(
        "a <!-- engramlint: ignore V102, v101 -- why -->\n"
        "<!-- engramlint: ignore expired-window -->\n<!-- other -->\n\nb\n`<!-- engramlint: ignore V1 -->`"
    )
    assert engram.ignores == {1: {"V101", "V102"}, 2: {"EXPIRED-WINDOW"}, 5: {"EXPIRED-WINDOW"}}


@pytest.mark.parametrize(
    ("path", "content", "is_template"),
    [
        ("99 Templates/day.md", "", True),
        ("adr/0000-template.md", "", True),
        ("day.md", "---\ntitle: {{title}}\n---\n", True),
        ("day.md", "---\ndate: {{date}} {{time}}\n---\n", True),
        ("day.md", "# <% tp.file.title %>", True),
        ("email-template.md", "# How we write mail", False),
        ("schema/Template.md", "---\npermalink: schema/template\n---\n", False),
        ("page.md", "---\ntitle: '{{ site.name }} rules'\n---\n", False),
        ("helm.md", "---\ndescription: '{{name}} is filled in'\n---\n", False),
        ("note.md", "---\nmodified: <%+ tp.file.last_modified_date() %>\n---\n", False),
    ],
)
def test_templates(note, path, content, is_template):
    assert note(content, path=path).is_template == is_template


@pytest.mark.parametrize(
    ("path", "is_history"),
    [("a/Archive/b.md", True), ("4_archive/b.md", True), ("archive.md", False), ("art-history/b.md", False)],
)
def test_history(note, path, is_history):
    assert note("", path=path).is_history == is_history


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("---\ntitle: a: b\n---\n", 2),
        ("---\ntitle: A\n\nText", 1),
        ("---\na: 1\n---\n\n---\nTitle: A\n---\n", 5),
        ("---\na: 1\n<<<<<<< HEAD\nb: 2\n=======\n---\n", 3),
        ("+++\na = 1\nb = \n+++\n", 3),
        ("Grün\n\n".encode() + b"5 \x80\n", 3),
        ("---\n\nNote: a rule: not frontmatter\n\n---\n", None),
        ("„Gruß“ aus Köln".encode("cp1252"), None),
    ],
)
def test_unreadable_files_name_their_line(note, content, line):
    assert [problem.line for problem in note(content).problems] == ([line] if line else [])
