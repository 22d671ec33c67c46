"""The wheel, built from the source archive as `pip install` of that archive would."""

import ast
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata

import pytest
from support import PROJECT, program

PACKAGE = PROJECT / "src/engramlint"
DECLARED = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, PROJECT]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    with zipfile.ZipFile(*folder.glob("*.whl")) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in paths}


def test_the_wheel_holds_the_package_and_the_rules_and_nothing_else(unpacked):
    shipped = files(unpacked / "engramlint")
    assert shipped == files(PACKAGE) | {f"rules/{name}" for name in files(PROJECT / "rules")}
    assert {
        *("models/adapter/adapter.json", "models/adapter/adapter.safetensors"),
        *("models/adapter/second.safetensors", "meaning/lite.json"),
        *("editors/engramlint.vim", "editors/github-matcher.json", "editors/vscode-tasks.json"),
        *("rules/V302/README.md", "rules/V302/fail/.engramlint.yaml", "derive/relations.yaml", "py.typed"),
    } <= shipped
    assert [path.name for path in unpacked.iterdir() if path.suffix != ".dist-info"] == ["engramlint"]


def test_the_adapters_take_at_most_ten_megabytes(unpacked):
    assert sum(path.stat().st_size for path in (unpacked / "engramlint/models/adapter").iterdir()) <= 10e6


def test_the_wheel_runs_away_from_the_checkout(unpacked, vault):
    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(unpacked), "PYTHONUTF8": "1"}
        return subprocess.run(
            [sys.executable, *arguments], env=environment, capture_output=True, encoding="utf-8"
        ).stdout

    vault.write({"a.md": "[[Nowhere]]\n"})
    assert run("-c", "import engramlint; print(engramlint.__file__)").startswith(str(unpacked))
    assert "a.md:1:1: warning V102" in run("-m", "engramlint", "check")
    assert "Why it matters" in run("-m", "engramlint", "explain", "V102")


def canonical(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported():
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_dependency_has_a_lowest_version_and_is_imported():
    providers = metadata.packages_distributions()
    used = {canonical(name) for module in set(imported()) for name in providers.get(module, ())}
    assert [
        each for each in DECLARED["dependencies"] if ">=" not in each or canonical(each) not in used
    ] == []


def test_actionlint_accepts_our_workflow():
    program("shellcheck")
    command = [program("actionlint"), PROJECT / ".github/workflows/test.yml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
