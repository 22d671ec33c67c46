import json
import os
import shutil
import subprocess
import sys

from support import PROJECT


def test_the_installed_plugin_is_found_configured_and_explained(vault, tmp_path):
    source, site = shutil.copytree(PROJECT / "examples/plugin", tmp_path / "plugin"), tmp_path / "site"

    def python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        return subprocess.run(
            [sys.executable, "-m", *arguments], env=environment, capture_output=True, text=True
        )

    install = python(
        "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--target", site, source
    )
    assert install.returncode == 0, install.stderr
    vault.write(
        {
            ".engramlint.yaml": "rules: {OWN001: {key: steward}}\n",
            "a.md": "---\ntype: decision\nowner: Ida\n---\n",
            "b.md": "---\ntype: decision\nsteward: Ida\n---\n",
        }
    )
    findings = json.loads(python("engramlint", "check", "--format", "json").stdout)["findings"]
    assert [(finding["code"], finding["path"]) for finding in findings] == [("OWN001", "a.md")]
    assert "## Why it matters" in python("engramlint", "explain", "OWN001").stdout
    own_tests = python("pytest", source / "tests")
    assert own_tests.returncode == 0, own_tests.stdout
