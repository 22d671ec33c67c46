"""A V302 is new only if one of its lines is, or was still pending when it was committed."""

import pytest

pytestmark = pytest.mark.model

# These tests are about what is new, so they do not depend on how sure the judge is.
CONFIG = {".engramlint.yaml": "evolve: {contradictions: full, threshold: 0.5}\n"}
FIRING = {"firing.md": "# Firing days\n\n- [fact] The kiln is fired on Mondays.\n"}
REST = {"rest.md": "# Kiln rest\n\n- [fact] We never fire the kiln on a Monday.\n"}
OTHER = {"tea.md": "# Tea\n\n- [fact] Green tea steeps for two minutes.\n"}


def staged_pairs(vault, *arguments):
    vault.git("add", "--all")
    found = vault.findings("--staged", "--select", "V302", *arguments)
    return [{finding["path"], finding["related"][0]["path"]} for finding in found]


def test_a_new_line_blocks_until_it_is_committed_and_not_after_a_rename(vault):
    vault.write(CONFIG | FIRING).commit().write(REST)
    assert staged_pairs(vault) == staged_pairs(vault) == [{"firing.md", "rest.md"}]
    vault.commit().write(OTHER).git("mv", "rest.md", "pause.md")
    assert staged_pairs(vault) == []


def test_a_pending_pair_stays_new_until_a_commit_has_passed_its_report(vault):
    vault.write(CONFIG | FIRING).commit().write(REST)
    assert staged_pairs(vault, "--budget", "0") == []
    vault.commit().write(OTHER)
    assert staged_pairs(vault) == staged_pairs(vault) == [{"firing.md", "rest.md"}]
    vault.commit().write({"more.md": "# More\n"})
    assert staged_pairs(vault) == []
    assert not (vault.root / ".git/engramlint-pending.json").exists()


def test_old_lines_that_no_model_has_read_do_not_become_new(vault):
    vault.write(CONFIG | FIRING | REST).commit().write(OTHER)
    assert staged_pairs(vault, "--budget", "0") == []
    assert staged_pairs(vault.commit()) == []


def test_a_merge_brings_no_pair_that_one_side_had(vault):
    vault.write(CONFIG).commit().git("switch", "--create", "side")
    vault.write(FIRING | REST).commit().git("switch", "main")
    vault.write(OTHER).commit().git("merge", "--no-commit", "side")
    assert staged_pairs(vault) == []
