import codecs
import json
import tomllib
from datetime import date

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from engramlint.answers import frontmatter
from engramlint.answers.draft import Draft, Refusal
from engramlint.archive.engram import Domain
from engramlint.archive.parse import parse
from engramlint.archive.profiles import CRYSTALLINE, NOTES


def draft_of(content, profile=NOTES):
    content = content if isinstance(content, bytes) else content.encode()
    return Draft(parse("a.md", content, Domain("default", "", profile, "")))


def edited(block, edit, *arguments, **options):
    draft = draft_of(f"---\n{block}---\nBody\n")
    edit(draft, *arguments, **options)
    return draft.text.removeprefix("---\n").removesuffix("---\nBody\n")


@pytest.mark.parametrize(
    ("block", "keys", "data", "expected"),
    [
        ("a: old  # why\nb: 1\n", "a", "new", "a: new  # why\nb: 1\n"),
        ("a: 'old'\n", "a", "it's", "a: 'it''s'\n"),
        ('a: "2020-01-01"\n', "a", date(2026, 2, 28), 'a: "2026-02-28"\n'),
        ("a:\nb: 1\n", "a", "no", 'a: "no"\nb: 1\n'),
        ("a:   # open\n", "a", 0.7, "a: 0.7   # open\n"),
        ("a: |\n  one\n  two\n\nb: 1\n", "a", "x", "a: x\n\nb: 1\n"),
        ("a:\n- 1\n- 2\nb: 1\n", "a", "x", "a: x\nb: 1\n"),
        ("a: 1\n# end\n", "b", True, "a: 1\n# end\nb: true\n"),
        ("  a: 1\n", "b", 2, "  a: 1\n  b: 2\n"),
        ("{a: 1}\n", "b", 2, "{a: 1, b: 2}\n"),
        ("c:\n- k: 1 # x\n- k: 2\n", ("c", 0, "s"), "y z", "c:\n- k: 1 # x\n  s: y z\n- k: 2\n"),
        ("c: [{k: 1}, {k: 2}]\n", ("c", 1, "s"), "a, b", 'c: [{k: 1}, {k: 2, s: "a, b"}]\n'),
        ("é: 😀 x\nc: {ü: 😀, k: 1}\n", ("c", "k"), 2, "é: 😀 x\nc: {ü: 😀, k: 2}\n"),
    ],
)
def test_setting_a_value(block, keys, data, expected):
    assert edited(block, frontmatter.set_value, keys, data) == expected


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("a: 1\n", "a: 1\nl:\n- { k: v }\n"),
        ("l: # none yet\na: 1\n", "l: # none yet\n- { k: v }\na: 1\n"),
        ("l: []\n", "l: [{ k: v }]\n"),
        ("l: [x,]\n", "l: [x, { k: v },]\n"),
        ("l:\n    - x # one\n# a\na: 1\n", "l:\n    - x # one\n    - { k: v }\n# a\na: 1\n"),
        ("l:\n-\n  j: |\n    text\n", "l:\n-\n  j: |\n    text\n- { k: v }\n"),
        ("l: { j: 1 } # one\n", "l:\n- { j: 1 } # one\n- { k: v }\n"),
        ("l:\n  j: 1\n  m: 2\n", "l:\n  - j: 1\n    m: 2\n  - { k: v }\n"),
    ],
)
def test_appending_to_a_list(block, expected):
    assert edited(block, frontmatter.append_item, "l", {"k": "v"}) == expected


@pytest.mark.parametrize(
    ("block", "keys", "expected"),
    [
        ("l:\n- a\n# b\n- j: 1\n  k: 2\n", ("l", 1), "l:\n- a\n# b\n"),
        ("l:\n- j: 1\n  k: 2\n", ("l", 0, "j"), "l:\n- k: 2\n"),
        ("l: [a, b, c]\n", ("l", 1), "l: [a, c]\n"),
        ("l: [a, b]\n", ("l", 1), "l: [a]\n"),
        ("l:\n- a\nm: 1\n", ("l", 0), "m: 1\n"),
    ],
)
def test_removing(block, keys, expected):
    assert edited(block, frontmatter.remove, keys) == expected


def test_a_value_that_others_alias_is_refused():
    draft = draft_of("---\nbase: &b {status: stable}\n<<: *b\n---\n")
    with pytest.raises(Refusal, match=r"a\.md:2 cannot be edited safely"):
        frontmatter.set_value(draft, "status", "retired")
    assert draft.content == draft.original


def test_a_block_that_crystalline_ignores_gets_no_second_one():
    with pytest.raises(Refusal, match="exact `---` fences"):
        frontmatter.set_value(draft_of("\n---\ntitle: A\n---\n", CRYSTALLINE), "a", 1)


def test_toml_keys_stay_above_its_tables():
    draft = draft_of("+++\nstatus = 'old' # why\n\n[[claims]]\nkey = \"a\"\n+++\n")
    frontmatter.set_value(draft, "status", "new")
    frontmatter.set_value(draft, "valid_to", date(2026, 2, 28))
    frontmatter.set_value(draft, ("claims", 0, "confidence"), 0.5)
    frontmatter.append_item(draft, "claims", {"key": "b"})
    assert draft.text.startswith("+++\nstatus = 'new' # why\nvalid_to = 2026-02-28\n")
    assert tomllib.loads(draft.text.strip("+\n"))["claims"] == [{"key": "a", "confidence": 0.5}, {"key": "b"}]


def test_json_keeps_its_layout():
    draft = draft_of('{\n    "status": "old"\n}\nBody\n')
    frontmatter.set_value(draft, "valid_to", date(2026, 2, 28))
    assert draft.text == '{\n    "status": "old",\n    "valid_to": "2026-02-28"\n}\nBody\n'


HEADS = {
    "": None,
    "---\n# mine\ntitle: 'Café'  # kept\ntags: [a, b]\n---\n": "yaml",
    "---\ntext: |\n  two\n  lines\nlog:\n  - old\n---\n": "yaml",
    '+++\ntitle = "Café" # kept\n+++\n': "toml",
    '{\n  "title": "Café"\n}\n': "json",
}
SAVED_AS = [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
ANY_TEXT = st.text() | st.lists(
    st.sampled_from([*"\"'\\#:,{}[]&*!|>%@`\n\t \xa0\x85", "---", "no", "1.0"])
).map("".join)


def other_reader(text, format_name):
    """What libraries that know nothing of our splices make of the frontmatter."""
    if format_name == "json":
        return json.JSONDecoder().raw_decode(text)[0]
    block = text[4:].partition(f"\n{text[:3]}\n")[0]
    if format_name == "toml":
        return tomllib.loads(block)
    assert yaml.safe_load(block) == YAML(typ="safe", pure=True).load(block)
    return yaml.safe_load(block)


@given(
    st.sampled_from(list(HEADS)),
    ANY_TEXT,
    ANY_TEXT,
    st.sampled_from(SAVED_AS),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_text_survives_and_removing_it_restores_the_bytes(head, body, note, saved_as, newline):
    bom, encoding = saved_as
    original = bom + f"{head}Text\n{body}".replace("\n", newline).encode(encoding)
    draft = draft_of(original)
    frontmatter.append_item(draft, "log", {"note": note})
    text = draft.content[len(bom) :].decode(encoding)
    assert text.endswith(f"Text\n{body}".replace("\n", newline))
    log = other_reader(text.replace(newline, "\n"), HEADS[head] or "yaml")["log"]
    assert log[-1] == {"note": note}
    frontmatter.remove(draft, ("log", len(log) - 1))
    assert draft.content == original


def test_a_legacy_encoding_stays_and_what_it_lacks_is_escaped():
    draft = draft_of("---\ntitle: Café\n---\n".encode("cp1252"))
    frontmatter.set_value(draft, "note", "日本 😀")
    assert draft.content == b'---\ntitle: Caf\xe9\nnote: "\\u65E5\\u672C \\U0001F600"\n---\n'
