"""Each quick way gives what the plain way gives."""

import re
from importlib.metadata import entry_points as library_entry_points

from hypothesis import given
from hypothesis import strategies as st

from engramlint.archive import names, text
from engramlint.archive.profiles import NOTES
from engramlint.engine import entry_points

PIECES = (
    "kiln",
    "Kiln",
    "it's",
    "its",
    "7",
    " ",
    "-",
    "_",
    "___",
    "/",
    ".",
    ".md",
    "%20",
    "%2F",
    "é",
    "ß",
    "ss",
)
spellings = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join)


@given(st.lists(st.tuples(spellings, spellings), max_size=8), st.lists(spellings, max_size=12))
def test_a_search_finds_what_the_index_finds(note, notes, wanted):
    engrams = [note(f"# {title}", path=f"{name}.md") for name, title in notes]
    searching, indexed = names.Names(engrams), names.Names(engrams)
    indexed._shortlist = lambda name, domain: None
    for name in (*wanted, *(name for pair in notes for name in pair)):
        for tier in NOTES.resolution:
            assert searching.find(name, [tier], None, strict=False) is indexed.find(
                name, [tier], None, strict=False
            )


@given(st.text("ab\n", max_size=30), st.lists(st.integers(0, 30), max_size=6), st.sampled_from([0, 20_000]))
def test_positions_in_any_order(written, offsets, padding):
    positions = text.Positions(written + "c" * padding, 3)
    for offset in (offset for offset in offsets if offset <= len(written)):
        lines = written[:offset].split("\n")
        assert positions.at(offset) == (len(lines) + 2, len(lines[-1]) + 1)


@given(st.text(st.characters(max_codepoint=127)))
def test_the_norm_of_ascii(written):
    assert text.norm(written) == " ".join(re.findall("[a-z0-9]+", written.lower()))


def test_entry_points_are_those_that_the_library_finds(tmp_path, monkeypatch):
    def agree():
        found = sorted(name for name, _ in entry_points.loaders("engramlint"))
        assert found == sorted(point.value for point in library_entry_points(group="engramlint"))
        return found

    assert "engramlint.checks" in agree()
    (folder := tmp_path / "owners-1.dist-info").mkdir()
    (folder / "entry_points.txt").write_text("[engramlint]\nowners = owners:plugin\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "owners:plugin" in agree()
