import pytest

from engramlint.changes.pending import PendingLines
from engramlint.changes.repository import Repository


@pytest.fixture
def repository(vault):
    return Repository(vault.commit().root)


def test_a_scored_line_is_kept_until_head_moves_and_a_waiting_one_beyond(repository):
    PendingLines(repository, "", "first").save({"scored", "waiting"})
    PendingLines(repository, "", "second").save({"waiting"})
    assert PendingLines(repository, "", "second").hashes == {"scored", "waiting"}
    assert PendingLines(repository, "", "third").hashes == {"waiting"}
    assert PendingLines(repository, "other/", "second").hashes == set()


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"version": 1, "archives": {"": 3}}', b"\xff"])
def test_a_damaged_file_is_replaced(repository, damage):
    (repository.clone_folder / "engramlint-pending.json").write_bytes(damage)
    PendingLines(repository, "", "head").save({"line"})
    assert PendingLines(repository, "", "head").hashes == {"line"}
