import os
import signal

import pytest
from hypothesis import settings
from support import Vault

from engramlint.models import model_dir

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Built models are kept between tests and runs; everything else is private to a test.
MODEL_DIR = str(model_dir())


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        is_ours = name.startswith("ENGRAMLINT_") and not name.startswith("ENGRAMLINT_TEST_")
        if is_ours or name.startswith(("GIT_", "PRE_COMMIT", "GITHUB_")) or name.endswith("_COLOR"):
            monkeypatch.delenv(name)
    (home / "gitconfig").write_text(
        "[user]\nname = Ida\nemail = ida@example.org\n[init]\ndefaultBranch = main\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    monkeypatch.setenv("ENGRAMLINT_CONFIG_DIR", str(home / "config"))
    monkeypatch.setenv("ENGRAMLINT_STATE_DIR", str(home / "state"))
    monkeypatch.setenv("ENGRAMLINT_CACHE_DIR", str(home / "cache"))
    monkeypatch.setenv("ENGRAMLINT_MODEL_DIR", MODEL_DIR)


@pytest.fixture
def vault(tmp_path, monkeypatch, capsys):
    """An empty archive that is the current folder."""
    root = tmp_path / "vault"
    root.mkdir()
    monkeypatch.chdir(root)
    return Vault(root, capsys)
