"""Any note, edited with any text: the edit is refused and changes nothing, or does just what it says."""

from contextlib import suppress
from datetime import date

import harness

from engramlint.answers import frontmatter
from engramlint.answers.draft import Draft, Refusal
from engramlint.answers.dropping import drop_statement
from engramlint.answers.linking import Linker
from engramlint.answers.relations import add_relation
from engramlint.answers.standing import set_standing
from engramlint.archive.archive import Archive
from engramlint.archive.engram import Domain
from engramlint.archive.parse import parse
from engramlint.archive.profiles import PROFILES
from engramlint.archive.sources import WorkTree

DOMAINS = [Domain("default", "", profile, "") for profile in PROFILES.values()]
SOURCE = WorkTree(harness.PROJECT / "examples/company")
RARE_SYNTAX = (
    b"+++\r\nstatus = 'x' # c\r\n[[log]]\r\na = 1\r\n+++\r\nOne. Two\r\nthree.\r\n> - a\r\n>   - b\r\n",
    b'{\n"description": "One. Two.", "log": [1]\n}\n',
    b"---\nlog: &a\n  k: |\n    t\ndescription: >\n  One.\nb: [c,\n  d]\n---\n",
    b"# 1. A\n\n## Status\n\n**Accepted**\n\n| Status: | x |\n",
)


def seeds():
    """Two bytes pick the edit, the profile and a line or key. The user's text ends at the first 0xff."""
    notes = [*list(harness.samples(holding=b"- ["))[::12], *RARE_SYNTAX]
    return [bytes([edit, 6]) + b"a: 'b' #\xff" + note for note in notes for edit in range(2 * len(EDITS))]


def log(draft, number, text):
    body = draft.engram.body
    frontmatter.append_item(draft, "log", {"note": text})
    reread = parse(draft.path, draft.content, draft.engram.domain)
    assert (reread.frontmatter.values["log"].plain()[-1], reread.body) == ({"note": text}, body)


def set_and_remove(draft, number, text):
    keys = [*draft.engram.frontmatter.values, "new"]
    key, body = keys[number % len(keys)], draft.engram.body
    with suppress(Refusal):
        frontmatter.set_value(draft, key, text)
        assert draft.engram.frontmatter.values[key].plain() == text
        frontmatter.remove(draft, key)
        assert key not in draft.engram.frontmatter.values
    assert draft.engram.body == body


def drop(draft, number, text):
    drop_statement(draft, number % len(draft.engram.lines) + 1, text if number > 127 else None)
    assert draft.content != draft.original


def supersede(draft, number, text):
    new = parse("new.md", f"# {text}\n".encode(), draft.engram.domain)
    linker = Linker(Archive(SOURCE, [new.domain], [draft.path, new.path], [draft.engram, new]))
    with suppress(Refusal):
        set_standing(draft, linker, "superseded", date(2026, 2, 28), new)
        add_relation(draft, linker, "superseded_by", new)
        assert draft.engram.is_retired


EDITS = (log, set_and_remove, drop, supersede)


def test_one_input(data):
    text, _, content = data[2:].partition(b"\xff")
    profile, edit = divmod(sum(data[:1]) % (len(DOMAINS) * len(EDITS)), len(EDITS))
    engram = parse("note.md", content, DOMAINS[profile])
    if engram.readable:
        draft = Draft(engram)
        try:
            EDITS[edit](draft, sum(data[1:2]), text.decode(errors="ignore"))
        except Refusal:
            assert draft.content == content


if __name__ == "__main__":
    harness.main(test_one_input, seeds())
