"""Any text as a note, the settings or the ledger of examples/company: no claim rule crashes."""

from datetime import date

import harness

from engramlint.archive.load import load_archive
from engramlint.archive.sources import Overlay, WorkTree
from engramlint.claims.beliefs import Beliefs
from engramlint.claims.config import read_config
from engramlint.claims.explain import ABOUT_CLAIMS, claims_of
from engramlint.claims.suggestions import suggest
from engramlint.engine.context import Request
from engramlint.engine.run import run_rules
from engramlint.engine.schema import ConfigError
from engramlint.engine.settings import load_settings
from engramlint.resolution.policies import decide, policy_named

FILES = ("note.md", ".engramlint.yaml", ".engramlint-trust.jsonl")
"""The first byte of an input picks one."""
TODAY = date(2026, 12, 25)
COMPANY = WorkTree(harness.PROJECT / "examples/company")
ARCHIVE = load_archive(COMPANY, load_settings(COMPANY).layout(), use_cache=False)
RARE_SYNTAX = (
    b"---\ntitle: Acme\nmargin: [1.10, 5 km]\nretractions: [{claim: Acme.ceo, value: X}]\n---\n"
    b"ceo:: X\n[revenue:: $4.1bn]\n- [a] The margin of Acme is 1 May 2026 since 2020 until 2030-01\n"
)


def seeds():
    notes = [*(engram.content for engram in ARCHIVE.engrams), RARE_SYNTAX]
    kinds = (notes, harness.samples(FILES[1], holding=b"claims"), harness.samples(FILES[2]))
    return [bytes([number]) + content for number, kind in enumerate(kinds) for content in kind]


def test_one_input(data):
    source = Overlay(COMPANY, {FILES[sum(data[:1]) % len(FILES)]: data[1:]})
    try:
        settings = load_settings(source)
        config = read_config(settings)
    except ConfigError:
        return
    archive = load_archive(source, settings.layout(), like=ARCHIVE)
    report = run_rules(archive, settings, Request(select=("C",), today=TODAY))
    assert not any("crashed" in failure for failure in report.failures), report.failures
    beliefs = Beliefs(archive, config, TODAY)
    suggest(beliefs)
    for finding in report:
        assert finding.code not in ABOUT_CLAIMS or claims_of(beliefs, finding), finding
    for key in beliefs.disputed:
        assert not beliefs.believed(key), key
    choices = [finding for finding in report if finding.code in ("C001", "C002", "C003")]
    for decision in decide(policy_named("prefer-confidence", beliefs), beliefs, choices):
        assert set(decision.kept).isdisjoint(decision.retracted), decision


if __name__ == "__main__":
    harness.main(test_one_input, seeds())
