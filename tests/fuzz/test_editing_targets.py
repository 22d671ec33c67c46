"""The fuzz targets for claims, definitions and edits hold on their seeds, and can fail, without atheris."""

import runpy

import pytest
from support import PROJECT


@pytest.mark.parametrize(
    ("name", "part", "broken"),
    [
        ("claims", "claims.beliefs.Beliefs.believed", lambda self, key: [self.by_key[key]]),
        ("definitions", "derive.templates.delimited_rows", repr),
        ("splicer", "answers.frontmatter.remove", lambda draft, key: None),
    ],
)
def test_a_target_passes_its_seeds_and_notices_a_broken_part(name, part, broken, monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "fuzz")
    target = runpy.run_path(str(PROJECT / f"fuzz/{name}.py"))
    for seed in target["seeds"]():
        target["test_one_input"](seed)

    monkeypatch.setattr(f"engramlint.{part}", broken)
    with pytest.raises(AssertionError):
        for seed in target["seeds"]():
            target["test_one_input"](seed)
