import re
import shlex
import tomllib

import pytest
from support import PROJECT

from engramlint.errors import how_to_install

EXTRAS = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]


@pytest.mark.parametrize("extra", ["export", "llm", "lsp", "postgres"])
def test_the_advice_names_the_packages_of_the_extra(extra):
    command = shlex.split(how_to_install(extra).split("`")[1])
    assert (command[:2], sorted(command[2:])) == (["pip", "install"], sorted(EXTRAS[extra]))


def test_nothing_names_an_extra_in_a_way_that_would_ask_pypi_for_us():
    patterns = ("src/**/*.py", "docs/*.md", "examples/editors/*.*", "README.md")
    files = [file for pattern in patterns for file in PROJECT.glob(pattern)]
    by_name = re.compile(r"engramlint\[[\w,]+\](?! @)")
    assert [file for file in files if by_name.search(file.read_text("utf-8"))] == []
