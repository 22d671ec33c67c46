"""Any bytes as a whole file: it is read or refused at one of its lines, however it was saved."""

import harness

from engramlint.archive.engram import Domain
from engramlint.archive.parse import parse
from engramlint.archive.profiles import PROFILES

DOMAINS = [Domain("default", "", profile, "") for profile in PROFILES.values()]
OTHER_FORMATS = [
    b'+++\ntitle = "Kiln"\nvalid_to = 2026-01-31\ntags = ["a", 1.5]\n[verified]\nat.on = true\n+++\n',
    b'{\n"title": "Kiln \\ud83d\\ude00",\n"supersedes": ["[[Oven]]", null], "salience": 1e3\n}\n',
    b"---\nx: &a {status: draft}\n<<: *a\n? [k]\n: !!str |\n  text\nDate: 3 May 2024\n...\n",
]


def seeds():
    heads = (b"".join(note.partition(b"\n---\n")[:2]) for note in harness.samples() if note[:3] == b"---")
    return [*heads, *OTHER_FORMATS]


def test_one_input(data):
    for domain in DOMAINS:
        engram = parse("note.md", data, domain)
        dates = (engram.recorded_at, engram.valid_from, engram.valid_to, engram.stale_after, engram.verified)
        values = engram.frontmatter.values.values()
        for part in (engram.status, *engram.problems, *engram.links, *values, *filter(None, dates)):
            assert 1 <= part.line <= len(engram.lines) and part.column >= 1, part
        assert engram.salience == engram.salience, "a salience that is not a number cannot be sorted"
        if data.isascii() and not domain.profile.strict and b"\r" not in data and b"\0" not in data:
            resaved = parse("note.md", b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"), domain)
            assert (resaved.frontmatter, resaved.problems) == (engram.frontmatter, engram.problems)


if __name__ == "__main__":
    harness.main(test_one_input, seeds())
