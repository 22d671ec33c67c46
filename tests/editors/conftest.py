import os
import sysconfig

import pytest


@pytest.fixture(autouse=True)
def editor_environment(tmp_path, monkeypatch):
    """Editors find this engramlint, and none of the user's own files."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))
