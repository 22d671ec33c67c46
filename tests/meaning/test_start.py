"""A check of an unchanged archive spends most of its time on starting."""

import subprocess
import sys

from meaning.test_contradiction import pair, v302

COUNT_PATTERNS = """
import re, sys
compile, callers = re.compile, []
re.compile = lambda *a, **k: callers.append(sys._getframe(1).f_globals["__name__"]) or compile(*a, **k)
from engramlint.meaning import contradiction, twins
print(sum(caller.startswith("engramlint.meaning") for caller in callers))
"""


def test_importing_the_rules_compiles_no_pattern():
    assert subprocess.check_output([sys.executable, "-c", COUNT_PATTERNS], text=True).strip() == "0"


def test_unchanged_domains_take_no_lock(vault, judge, monkeypatch):
    for domain in ("one", "two"):
        pair(vault, a=f"{domain}/days.md", b=f"{domain}/rest.md")
    first = v302(vault.write({".engramlint.yaml": "domains: [one, two]\n"}))
    monkeypatch.setitem(sys.modules, "filelock", None)
    assert (len(first), v302(vault)) == (2, first)
