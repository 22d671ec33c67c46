"""Any text as a body, in both grammars: each part that is found stands where it is said to."""

import harness

from engramlint.archive.engram import Domain
from engramlint.archive.parse import parse
from engramlint.archive.profiles import PROFILES

DOMAINS = [Domain("default", "", profile, "") for profile in PROFILES.values()]
HEAD = "---\ntitle: Kiln\n---\n"
RARE_SYNTAX = (
    "> 1.\t[a] é ![[b#c\\|d]] $x$ %%e%% <code>\n\n[^f]: [g]\n\n[g]: <h i.md>\n\n| Status | x |\n\nj\n=\n"
)


def seeds():
    return [*(note.rpartition(b"\n---\n")[2] for note in harness.samples()), RARE_SYNTAX.encode()]


def test_one_input(data):
    for domain in DOMAINS:
        engram = parse("note.md", (HEAD + data.decode(errors="ignore")).encode(), domain)
        lines = engram.lines
        for part in (*engram.problems, *engram.headings, *engram.links, *engram.observations):
            assert 1 <= part.line <= len(lines), part
        for part in (*engram.links, *engram.observations):
            if getattr(part, "kind", "wiki") in ("wiki", "markdown"):
                assert lines[part.line - 1][part.column - 1 :].lstrip().startswith(("[", "!")), part
        for block in engram.blocks:
            assert engram.body_line <= block.line <= block.end_line <= len(lines), block


if __name__ == "__main__":
    harness.main(test_one_input, seeds())
