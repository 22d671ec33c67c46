"""A budget on a machine so slow that embedding alone uses it up."""

import time

from engramlint import models
from engramlint.meaning import scorer


def test_a_commits_likeliest_pairs_are_still_read(vault, judge, monkeypatch):
    load_embedder, lost = models.load_embedder, []

    def load_slowly(**options):
        lost.append(3600)
        return load_embedder(**options)

    class Clock:
        monotonic = staticmethod(lambda: time.monotonic() + sum(lost))

    monkeypatch.setattr(models, "load_embedder", load_slowly)
    monkeypatch.setattr(scorer, "time", Clock)
    vault.write({"a.md": "# Backups\n\n- [fact] The backup runs at night\n"}).commit()
    vault.write({"b.md": "# Backup plan\n\n- [fact] The backup never runs at night\n"}).git("add", "--all")
    assert [code for code, _, _ in vault.places("--staged", "--budget", "600")] == ["V302"]
