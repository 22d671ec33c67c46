import runpy
import unicodedata

import pytest
from support import PROJECT

from engramlint.testing import assert_rule

DOCS = runpy.run_path(str(PROJECT / "scripts/rule_docs.py"))
RULES = DOCS["built_in_rules"]()


@pytest.mark.parametrize(
    "rule", [pytest.param(r, id=r.code, marks=[pytest.mark.model] * r.code.startswith("V3")) for r in RULES]
)
def test_a_rule_agrees_with_its_page_and_archives(rule):
    assert_rule(rule)


def test_every_folder_has_a_rule():
    assert {path.name for path in (PROJECT / "rules").iterdir() if path.is_dir()} == {r.code for r in RULES}


def test_the_folders_can_be_checked_out_on_any_system():
    paths = [unicodedata.normalize("NFD", str(path)).casefold() for path in (PROJECT / "rules").rglob("*")]
    assert len(set(paths)) == len(paths)


def test_the_table_of_rules_is_current():
    written = (PROJECT / "docs/rules.md").read_text(encoding="utf-8")
    assert written == DOCS["table"](), "run `python scripts/rule_docs.py`"
