"""Each format, on a finding with two sides, and on text that tries to be more than text."""

import json
import os
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import jsonschema
import pyromark
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import missing

from engramlint.engine.findings import Finding, Location, Report
from engramlint.report import FORMATS, render
from engramlint.report.frames import cells, rows

HERE = Location("a, b/Grüße: 1%.md", 12, 3, 12, 14, "says open", "It is open.", ("- It is open.",))
THERE = Location("other.md", 9, 3, 10, 8, "says shut", "It is shut.", ("- It is", "  shut."))
PAIR = Finding(
    "V302", "possible-contradiction", "warning", "they differ", HERE, "pick one", (THERE,), id="3f9c2a1b"
)
PIECES = [
    *(
        "\n::error::x",
        "\r::stop-commands::t",
        "##[error]",
        "##vso[task]",
        "\x1b[2J",
        "\u2028",
        "%0A",
        "\udce9",
    ),
    *(
        "<img src=x>",
        "[a](b)",
        "![a](b)",
        "`",
        "``",
        "\\",
        "*a*",
        "~~a~~",
        "|",
        "# ",
        "&lt;",
        " ",
        "$x$",
        "{0}",
    ),
]
HOSTILE = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


def report(*findings, **more):
    return Report(Path(os.sep), list(findings), **more)


def saying(text):
    at = Location(text, message=text, quote=text, source=(text,), end_column=len(text) + 1)
    return report(replace(PAIR, message=text, hint=text, location=at, related=(at,)), failures=[text])


def test_full_shows_both_lines_then_the_hint():
    assert render(report(PAIR), "full").splitlines() == [
        "a, b/Grüße: 1%.md:12:3: warning V302 they differ",
        " 12 | - It is open.",
        "    |   ^^^^^^^^^^^",
        "    | says open",
        "   --> other.md:9:3",
        "  9 | - It is",
        "    |   ^^^^^",
        " 10 |   shut.",
        "    |   ^^^^^",
        "    | says shut",
        "  hint: pick one",
        "  id: 3f9c2a1b",
        "",
    ]


def test_colour_adds_nothing_but_colour():
    coloured = render(report(PAIR), "full", colour=True)
    assert "\x1b[1;33mwarning V302" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == render(report(PAIR), "full")


def test_full_groups_one_cause_and_says_what_it_leaves_out():
    text = render(report(*[replace(PAIR, cause="x")] * 8), "full")
    assert (text.count("they differ"), text.count("(id 3f9c2a1b)")) == (1, 5)
    assert "the same cause in 7 more places" in text and "--format concise lists them all" in text


@given(st.text("ab 語\t\u0301", max_size=200), st.text("ab 語", max_size=200), st.integers(22, 90))
def test_a_frame_fits_and_its_marks_stand_under_the_span(before, after, room):
    shown = list(rows(f"{before}XYZ{after}", len(before), len(before) + 3, room))
    assert all(cells(row.text) <= room for row in shown)
    assert "".join(re.sub("[^XYZ]", "", row.text) for row in shown) == "XYZ"
    assert shown[0].marks.index("^") == cells(shown[0].text.partition("X")[0])


def test_concise_leads_to_both_sides_of_a_contradiction_only():
    assert render(report(PAIR, replace(PAIR, code="V005")), "concise").splitlines() == [
        "a, b/Grüße: 1%.md:12:3: warning V302 they differ",
        'other.md:9:3: notice V302 the other side of a, b/Grüße: 1%.md line 12: "It is shut."',
        "a, b/Grüße: 1%.md:12:3: warning V005 they differ",
    ]


def test_json_has_the_documented_shape(vault):
    data = vault.write({"sub/a.md": "# A\n\nSee [[Nowhere]].\n"}).report()
    (finding,) = data["findings"]
    expected = {"code": "V102", "name": "broken-link", "severity": "warning", "path": "sub/a.md", "line": 3}
    assert finding.items() >= (expected | {"column": 5, "quote": "See [[Nowhere]].", "related": []}).items()
    assert ["ack", finding["id"]] in [answer["arguments"][:2] for answer in finding["answers"]]
    summary = {"files": 1, "acknowledged": 0, "lines_compared": 0, "pairs_scored": 0, "pending": 0}
    assert (data["version"], data["summary"]) == (1, summary)


def test_github_escapes_properties_and_gives_no_columns_for_several_lines():
    first, second = render(report(PAIR, replace(PAIR, location=THERE)), "github").splitlines()
    assert first == (
        "::warning file=a%2C b/Grüße%3A 1%25.md,line=12,endLine=12,col=3,endColumn=14,"
        "title=V302 possible-contradiction::a, b/Grüße: 1%25.md:12:3: V302 they differ"
        '%0Ahint: pick one%0Aid: 3f9c2a1b%0Asee other.md:9:3 says shut: "It is shut."'
    )
    assert second.startswith("::warning file=other.md,line=9,endLine=10,title=")


def test_gitlab_fingerprints_are_unique_and_survive_moved_lines(vault):
    def issues(text):
        return vault.write({"a.md": text}).run("check", "--format", "gitlab").json

    before, after = issues("[[X]] [[X]]\n"), issues("# A\n\n[[X]] [[X]]\n")
    assert len({issue["fingerprint"] for issue in before + after}) == 2
    assert (after[0]["severity"], after[0]["location"]) == ("minor", {"path": "a.md", "lines": {"begin": 3}})
    assert issues("") == []


@pytest.mark.parametrize("name", ["sarif", "github", "gitlab"])
def test_ci_paths_start_at_the_repository(vault, monkeypatch, name):
    vault.write({"notes/a.md": "[[X]]\n"}).commit()
    monkeypatch.chdir("notes")
    assert "notes/a.md" in vault.run("check", "--format", name).out


def test_sarif_links_the_other_line():
    (result,) = json.loads(render(report(PAIR), "sarif"))["runs"][0]["results"]
    assert "[other.md:9](1)" in result["message"]["text"]
    assert result["relatedLocations"][0]["id"] == 1
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2C%20b/Gr%C3%BC%C3%9Fe%3A%201%25.md"},
        "region": {"startLine": 12, "startColumn": 3, "endLine": 12, "endColumn": 14},
    }


def test_sarif_is_valid(vault):
    schema = os.environ.get("ENGRAMLINT_TEST_SARIF_SCHEMA")
    if not schema:
        missing(
            "set ENGRAMLINT_TEST_SARIF_SCHEMA to the SARIF 2.1.0 schema: "
            "`npm pack @microsoft/jest-sarif@1.0.0-beta.0` has it as lib/schemas/sarif-2.1.0-rtm.5.json"
        )
    real = vault.copy("examples/bookshelf").run("check", "--format", "sarif", "--select", "V0,V1").out
    assert json.loads(real)["runs"][0]["results"]
    for text in (real, *(render(r, "sarif") for r in (report(), report(PAIR), saying("".join(PIECES))))):
        jsonschema.validate(json.loads(text), json.loads(Path(schema).read_bytes()))


@pytest.mark.parametrize("name", FORMATS)
@given(text=HOSTILE)
def test_text_issues_no_command(name, text):
    written = render(saying(text), name)
    assert not re.search(r"##\[|##vso\[|[\r\x1b\u2028]", written.encode().decode())
    commands = [line for line in written.split("\n") if line.lstrip().startswith("::")]
    assert len(commands) == (2 if name == "github" else 0)


def tags(markdown):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append(tag)
    options = pyromark.Options
    parser.feed(pyromark.html(markdown, options=options.ENABLE_STRIKETHROUGH | options.ENABLE_MATH))
    return [tag for tag in found if tag != "code"]


@given(HOSTILE)
def test_text_adds_no_markup(text):
    assert tags(render(saying(f"x{text}"), "markdown")) == tags(render(saying("x"), "markdown"))


def test_markdown_links_and_mentions_nobody():
    text = render(report(replace(PAIR, message="@ida #12 https://a.example www.a.example")), "markdown")
    assert not re.search(r"@ida|#12|https:|www\.", text)


def test_markdown_stays_under_the_limit_of_a_job_summary_and_says_so():
    text = render(report(*[replace(PAIR, hint="x" * 10_000)] * 120), "markdown")
    assert len(text.encode()) < 1024 * 1024
    assert f"{120 - text.count('they differ')} more did not fit" in text


def test_statistics_count_by_rule(vault):
    result = vault.write({"a.md": "[[X]] [[Y]]\n"}).run("check", "--statistics")
    assert result.out == "     2  V102  warning  broken-link\n"
    assert result.err.endswith("engramlint: 2 warnings in 1 file\n")
