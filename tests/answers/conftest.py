import pytest


@pytest.fixture
def shelf(vault, monkeypatch):
    """The bookshelf, without its model."""
    monkeypatch.setenv("ENGRAMLINT_EVOLVE_CONTRADICTIONS", "off")
    return vault.copy("examples/bookshelf")
