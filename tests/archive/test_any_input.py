"""Arbitrary, ordinary and hostile bytes."""

import codecs
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engramlint.archive import limits
from engramlint.archive.dates import parse_date
from engramlint.archive.limits import Unreadable
from engramlint.archive.text import decode
from engramlint.archive.yaml_file import read_yaml

PIECES = [
    *(
        "\n",
        "\n",
        "\n\n",
        " ",
        "\t",
        "\r",
        "- ",
        "* ",
        "1. ",
        "> ",
        "# ",
        "## ",
        "---\n",
        "+++\n",
        "{\n",
        "}\n",
    ),
    *"[]()|`$*#:!\\\"'&=,{}ü😀\0\u2028\xa0",
    *("[[", "]]", "```", "<!--", "-->", "%%", "[[Kiln]]", "[a](b.md)", "[fact] ", "[x]: y.md", "word", "a: "),
    *("status: ", "Status", "supersedes", "superseded by ", "ADR-7", "valid_to: ", "2026-01-31", "title:: "),
    *("evolve_ack: ", "verified: ", "tags: ", "<!-- engramlint: ignore V1 -->"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
files = texts | st.tuples(texts, texts).map(lambda parts: "---\n{}\n---\n{}".format(*parts))
profiles = st.sampled_from(["notes", "crystalline"])

CLEAN = """---
title: Grüne Glasur
status: gültig
tags: [ton]
valid_to: 2026-01-31
---
# Mischung

- [fact] Fire it at 1240 degrees #kiln
- abgelöst durch [[Blau]]
"""
SAVED = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "tabs": CLEAN.replace(": ", ":\t").replace("- ", "-\t"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "blank line first": "\n" + CLEAN,
    "spaces after the fences": CLEAN.replace("---", "---  "),
    "dots close it": CLEAN.replace("---\n#", "...\n#"),
    "capital keys": CLEAN.replace("status", "Status").replace("valid_to", "Valid To"),
    "scalar for a list": CLEAN.replace("[ton]", "'#ton'"),
    "toml": '+++\ntitle = "Grüne Glasur"\nstatus = "gültig"\ntags = ["ton"]\nvalid_to = 2026-01-31\n+++'
    + CLEAN.rpartition("---")[2],
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it(note, form):
    engram = note(SAVED[form])
    assert (engram.title, engram.status.word, engram.tags) == ("Grüne Glasur", "gültig", ("ton",))
    assert (str(engram.valid_to.date), engram.problems) == ("2026-01-31", ())
    assert [observation.text for observation in engram.observations] == ["Fire it at 1240 degrees"]
    assert [(link.relation, link.target) for link in engram.links] == [("superseded_by", "Blau")]


@given(files | st.binary(max_size=30), profiles)
def test_positions_point_at_the_text(note, content, profile):
    engram = note(content, profile)
    for part in (*engram.problems, *engram.headings, *engram.links, *engram.observations, *engram.blocks):
        assert 1 <= part.line <= len(engram.lines)
    for part in (*engram.links, *engram.observations):
        if part.line >= engram.body_line and getattr(part, "kind", "") != "number":
            assert engram.lines[part.line - 1][part.column - 1 :].lstrip()[0] in "[!"


@given(
    files.filter(lambda text: "\r" not in text and "\0" not in text), st.sampled_from(["utf-8-sig", "utf-16"])
)
def test_encoding_and_line_ends_change_nothing(note, text, encoding):
    content = text.replace("\n", "\r\n").encode(encoding)
    assert vars(note(content)) | {"content": 0, "domain": 0} == vars(note(text)) | {"content": 0, "domain": 0}
    decoded = decode(content)
    assert decoded.bom + decoded.text.encode(decoded.encoding) == content


@given(texts)
def test_settings_are_read_or_refused_at_a_line(text):
    try:
        line = read_yaml(text.encode()).line
    except Unreadable as error:
        line = error.line
    assert line >= 1


@given(st.dates(), st.sampled_from(["{0.day}.{0.month}.{1}", "{1}/{0.month}/{0.day}", "{0.day} {0:%b} {1}"]))
def test_dates_round_trip(day, form):
    assert parse_date(form.format(day, f"{day.year:04}")) == day


def yaml(text):
    return f"---\n{text}\n---\n"


HOSTILE = {
    "size": lambda: "a" * (limits.MAX_FILE_BYTES + 1),
    "lines": lambda: "\n" * (limits.MAX_LINES + 1),
    "links": lambda: "[[a]]" * (limits.MAX_LINKS + 1),
    "tokens": lambda: "[" * (limits.MAX_MARKDOWN_TOKENS + 1),
    "quotes": lambda: ">" * 100_000,
    "lists": lambda: "- " * 50_000 + "a",
    "frontmatter": lambda: yaml("a: " + "b" * limits.MAX_FRONTMATTER_CHARACTERS),
    "nesting": lambda: yaml("a: " + "[" * 100_000),
    "aliases": lambda: yaml(
        "k0: &k0 x\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(40))
    ),
    "dotted key": lambda: "+++\n" + "a." * 100_000 + "a = 1\n+++\n",
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_limits(note, kind):
    (problem,) = note(HOSTILE[kind]()).problems
    assert problem.kind == "unreadable" and "limit of" in problem.message


@pytest.mark.parametrize("profile", ["notes", "crystalline"])
@pytest.mark.parametrize("unit", ["[[", "`", "*a ", "<!--", "[a](", "-"])
def test_long_runs_are_read_to_the_end(note, unit, profile):
    engram = note("a " + unit * 100_000 + "\n\n[[End]]", profile)
    assert [link.target for link in engram.links] == ["End"]


def test_keys_inside_keys_do_not_multiply(note):
    assert note(yaml("title: A\nx: " + "{" * 50 + "'a\\'" + "}" * 50)).title == "A"


@pytest.mark.parametrize("text", ["a: " + "[" * 5000, "a: b\n" * 30_000])
def test_limits_of_settings(text):
    with pytest.raises(Unreadable, match="limit of"):
        read_yaml(text.encode())
