import sys

import pytest
from stores import sql

from engramlint.scores import shared
from engramlint.scores.address import shared_name, shown_url

TABLE = "engramlint_scores_v1"
ONE = {b"key": b"value"}


@pytest.fixture(autouse=True)
def no_known_outage(monkeypatch):
    monkeypatch.setattr(shared, "_outages", {})


def only_note(machines):
    (note,) = machines.notes
    assert "sesame" not in note and "\n" not in note
    return note


def test_with_the_server_down_one_line_says_so_and_the_local_store_serves(machines, postgres, dead_url):
    with machines.open(dead_url) as store, store.claim("books", 0) as claimed:
        store.put(ONE)
        assert claimed
    assert "the local store serves" in only_note(machines)
    # What was scored meanwhile is shared once a server answers.
    with machines.reopen(postgres) as store:
        assert store.get([b"key"]) == ONE
    with machines.open(postgres) as store:
        assert store.get([b"key"]) == ONE


def test_a_connection_lost_in_the_middle_loses_nothing(machines, postgres):
    with machines.open(postgres) as store, store.claim("books", 0):
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        sql(postgres, f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE {others}")
        store.put(ONE)
        assert store.get([b"key"]) == ONE
    assert "unavailable" in only_note(machines)


def test_a_server_that_does_not_answer_is_given_up(machines, postgres, monkeypatch):
    import psycopg

    with machines.open(postgres) as store, psycopg.connect(postgres) as other:
        monkeypatch.setattr("engramlint.scores.postgres.ANSWER_SECONDS", 0.2)
        other.execute(f"LOCK TABLE {TABLE}")
        store.put(ONE)
        assert store.get([b"key"]) == ONE
    assert "no answer" in only_note(machines)


def test_the_variables_of_libpq_beat_our_defaults(machines, postgres, monkeypatch):
    monkeypatch.setenv("PGAPPNAME", "nightly")
    query = "SELECT application_name FROM pg_stat_activity WHERE datname = current_database()"
    with machines.open(postgres):
        assert set(sql(postgres, query)) == {("nightly",)}


def test_a_wrong_password_is_not_shown(machines, postgres):
    with machines.open(f"postgresql://ida:sesame@{postgres.rpartition('@')[2]}"):
        assert "authentication failed" in only_note(machines)


def test_a_read_only_user_reads_and_keeps_new_scores_at_home(machines, postgres):
    with machines.open(postgres) as store:
        store.put(ONE)
    with machines.open(f"{postgres}?options=-c%20default_transaction_read_only%3Don") as store:
        store.put({b"new": b"1"})
        assert store.get([b"key", b"new"]) == {**ONE, b"new": b"1"}
    assert "read-only" in only_note(machines)


def test_a_role_that_may_only_select_reads(machines, postgres):
    with machines.open(postgres) as store:
        store.put(ONE)
    with machines.open(f"{postgres}?options=-c%20role%3Dpg_read_all_data") as store:
        store.put({b"new": b"1"})
        assert store.get([b"key"]) == ONE
    assert "read-only" in only_note(machines)


def test_a_damaged_value_is_a_miss_until_it_is_written_again(machines, postgres):
    with machines.open(postgres) as store:
        store.put(ONE)
    sql(postgres, f"UPDATE {TABLE} SET value = value || 'x'::bytea")
    with machines.open(postgres) as store:
        assert store.get([b"key"]) == {}
        store.put(ONE)
    with machines.open(postgres) as store:
        assert store.get([b"key"]) == ONE


def test_rows_long_unused_are_pruned_and_those_read_are_kept(machines, postgres):
    with machines.open(postgres) as store:
        store.put({b"read": b"1", b"unread": b"2"})
    sql(postgres, f"UPDATE {TABLE} SET used = current_date - 200")
    with machines.open(postgres) as store:
        store.get([b"read"])
        store.put(ONE)
    assert sql(postgres, f"SELECT key FROM {TABLE} ORDER BY key") == [(b"key",), (b"read",)]


def test_without_psycopg_the_line_names_the_extra(machines, dead_url, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with machines.open(dead_url):
        assert 'pip install "psycopg[binary]' in only_note(machines)


def test_another_scheme_is_refused(machines, dead_url):
    with machines.open(dead_url.replace("postgresql", "mysql")):
        assert "must start with postgresql://" in only_note(machines)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ida:sesame@db.example:5432/scores", "postgresql://db.example:5432/scores"),
        ("postgres://db.example/scores?password=sesame", "postgresql://db.example/scores"),
        ("postgresql://ida:ses/ame@db.example/scores", "(hidden)"),
        ("postgresql://ida:ses@ame@db.example/scores", "(hidden)"),
        ("host=db.example password=sesame", "(hidden)"),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, shown):
    assert shown_url(url) == shown


def test_clones_agree_on_an_archives_name(vault):
    vault.write({"notes/a.md": ""}).commit().git("remote", "add", "origin", "git@git.example:team/Wiki.git")
    over_ssh = shared_name(vault.root / "notes")
    vault.git("remote", "set-url", "origin", "https://token@git.example/team/wiki/")
    assert shared_name(vault.root / "notes") == over_ssh != shared_name(vault.root)
