import json
import random
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest
from stores import sql

from engramlint.scores.checksums import unsealed

CHECK = ("check", "--format", "json", "--select", "V302")


@pytest.fixture
def machine(store_url, tmp_path):
    """The environment of the nth process: all on one machine with SQLite, each on its own with PostgreSQL."""
    return lambda n: {
        "ENGRAMLINT_STORE": store_url,
        "ENGRAMLINT_CACHE_DIR": str(tmp_path / f"cache-{n if store_url else 0}"),
    }


def files_of(vault):
    return {path: path.read_bytes() for path in vault.root.rglob("*") if path.is_file()}


def assert_stores_are_intact(folder, url):
    rows = sql(url, "SELECT key, value FROM engramlint_scores_v1") if url else []
    for file in folder.glob("cache-*/scores/*/scores.sqlite"):
        with closing(sqlite3.connect(file)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            if database.execute("SELECT * FROM sqlite_master").fetchall():
                rows += database.execute("SELECT key, value FROM entries").fetchall()
    assert rows
    assert all(unsealed(key, value) and b"clean" not in key + value for key, value in rows)


def test_eight_checks_at_once_agree_and_score_no_pair_twice(studio, processes, machine, judge):
    started = [processes.start(*CHECK, **machine(n)) for n in range(8)]
    reports = [processes.finish(process) for process in started]
    alone = studio.run(*CHECK, "--no-cache").json
    assert len(alone["findings"]) == 2
    assert [(report["findings"], report["notes"]) for report in reports] == [(alone["findings"], [])] * 8
    assert Counter(processes.pairs()) == Counter(judge.read)


def test_kills_at_random_points_leave_stores_and_notes_intact(
    studio, processes, machine, store_url, judge, tmp_path
):
    chance, before = random.Random(9), files_of(studio)
    # Held up in the end, so that none can finish before its kill.
    started = [processes.start(*CHECK, STAND_INS_HOLD_AT=chance.choice("12"), **machine(n)) for n in range(8)]
    killed = set()

    def at_work():
        loading = {event["pid"] for event in processes.events("load")} - killed
        return [process for process in started if process.pid in loading]

    for _ in range(6):
        processes.until(lambda: at_work() or all(process.poll() for process in started))
        if not at_work():
            break
        victim = chance.choice(at_work())
        time.sleep(chance.uniform(0, 0.05))
        victim.kill()
        killed.add(victim.pid)
    processes.release()
    alone = studio.run(*CHECK, "--no-cache").json
    for process in started:
        out, _ = process.communicate(timeout=120)
        assert process.returncode in (1, -9)
        assert process.returncode == -9 or json.loads(out)["findings"] == alone["findings"]
    assert -9 in [process.returncode for process in started]
    assert files_of(studio) == before
    assert_stores_are_intact(tmp_path, store_url)


def test_a_killed_scan_loses_only_the_batch_at_hand(studio, processes, machine):
    scan = processes.held("scan", at=2, **machine(0))
    waiting = processes.start(*CHECK, **machine(1))
    scan.kill()
    assert processes.finish(waiting)["summary"]["pending"] == 0
    twice = {pair for pair, count in Counter(processes.pairs()).items() if count > 1}
    assert twice == set(processes.pairs("held"))


def test_two_scans_split_the_domains(studio, processes, machine):
    first = processes.held("scan", **machine(0))
    second = processes.start("scan", **machine(1))
    taken = processes.wait_for("read", pid=second.pid)
    assert ("attic" in taken["pairs"][0][0]) != ("attic" in processes.pairs("held")[0][0])
    processes.release()
    assert all("0 pending" in processes.finish(scan) for scan in (first, second))
    assert max(Counter(processes.pairs()).values()) == 1
