"""The fuzz targets for notes hold on their seeds, and can fail. atheris is not needed."""

from importlib import import_module

import pytest
from support import PROJECT


@pytest.mark.parametrize("name", ["note_frontmatter", "note_body", "acknowledgments"])
def test_a_target_passes_its_seeds_and_notices_a_misplaced_part(name, monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "fuzz")
    target = import_module(name)
    for seed in target.seeds():
        target.test_one_input(seed)

    parse = target.parse
    monkeypatch.setattr(target, "parse", lambda *arguments: _moved_down(parse(*arguments)))
    with pytest.raises(AssertionError):
        for seed in target.seeds():
            target.test_one_input(seed)


def _moved_down(engram):
    for field in ("links", "acknowledgments"):
        vars(engram)[field] = tuple(part._replace(line=part.line + 999) for part in getattr(engram, field))
    return engram
