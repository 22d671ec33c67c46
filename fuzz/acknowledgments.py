"""Any text as the value of `evolve_ack`: no entry is dropped in silence, or answers more than it names."""

import harness

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Domain
from engramlint.archive.parse import parse
from engramlint.archive.profiles import PROFILES
from engramlint.archive.sources import WorkTree
from engramlint.engine.acknowledgments import Acknowledgments

KEY = b"evolve_ack:"
DOMAINS = [Domain("shop", "", profile, "", has_manifest=True) for profile in PROFILES.values()]
SOURCE = WorkTree(harness.PROJECT)


def seeds():
    written = (note.partition(KEY)[2].partition(b"\n---")[0] for note in harness.samples(holding=KEY))
    return [*written, b' [&a {rule: v302, scope: "x/a, shop/b, 1f"}, {<<: *a, scope: [c]}, V1, ~]']


def test_one_input(data):
    content = b"---\n%b%b\n---\n" % (KEY, data.decode(errors="ignore").encode())
    for domain in DOMAINS:
        engram = parse("note.md", content, domain)
        value = engram.frontmatter.values.get(KEY[:-1].decode())
        accounted_for = {(part.line, part.column) for part in (*engram.acknowledgments, *engram.problems)}
        for entry in value.items if value and value.data else ():
            assert (entry.line, entry.column) in accounted_for, entry
        answers = Acknowledgments(Archive(SOURCE, [domain], [engram.path], [engram]))
        for entry in engram.acknowledgments:
            assert entry.rule and 1 <= entry.line < engram.body_line, entry
            is_general = any(e.rule == entry.rule and not e.scope for e in engram.acknowledgments)
            assert answers.covers(entry.rule, "\ud800", engram) == is_general, entry
            assert all(answers.covers(entry.rule, s, engram) for s in answers.scopes(entry.rule, engram))
            assert answers.is_used(engram, entry), entry


if __name__ == "__main__":
    harness.main(test_one_input, seeds())
