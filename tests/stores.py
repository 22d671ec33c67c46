"""Fixtures for tests that run against both score stores."""

import os
import socket

import pytest

HOW = 'pip install -e ".[postgres]" && export ENGRAMLINT_TEST_POSTGRES="$(.ci/postgres)"'


@pytest.fixture
def postgres():
    """The URL of an empty database on a real server."""
    if not (server := os.environ.get("ENGRAMLINT_TEST_POSTGRES")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs PostgreSQL: {HOW}")
    name = f"test_{os.urandom(6).hex()}"
    sql(server, f"CREATE DATABASE {name}")
    yield f"{server.rpartition('/')[0]}/{name}"
    sql(server, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def store_url(request):
    return request.getfixturevalue("postgres") if request.param == "postgres" else ""


@pytest.fixture
def dead_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"postgresql://ida:sesame@127.0.0.1:{held.getsockname()[1]}/scores"


def sql(url, query):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchall() if cursor.description else []
