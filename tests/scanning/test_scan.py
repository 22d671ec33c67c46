import os
import re
import shlex
import sys
import time

import pytest
from support import read_screen

from engramlint import EngramlintError, hookimpl
from engramlint.engine.plugins import Registry
from engramlint.scanning import background
from engramlint.scores import open_store, places
from engramlint.scores.locks import file_lock

JSON = ("--format", "json")


def test_after_a_scan_a_check_loads_no_model(studio, judge):
    scanned = studio.run("scan", *JSON)
    assert (scanned.status, scanned.json["pending"], scanned.json["lines_compared"]) == (0, 0, 24)
    assert scanned.json["pairs_scored"] >= 12
    judge.loads = 0
    report = studio.report("--budget", "0")
    assert [finding["code"] for finding in report["findings"]].count("V302") == 2
    assert "0 pairs scored" in studio.run("scan").err
    assert (report["summary"]["pending"], judge.loads) == (0, 0)


def test_with_v302_off_it_says_so_and_does_not_fail_a_hook(vault):
    result = vault.write({"a.md": "# A\n"}).run("scan")
    assert (result.status, result.out) == (0, "")
    assert "V302 is off" in result.err


def test_a_rule_that_is_switched_off_is_not_scored(studio, judge):
    studio.run("config", "set", "rules.V302", "off")
    assert (studio.run("scan").status, judge.read) == (0, [])


@pytest.mark.parametrize(
    "arguments", [("--watch", "--budget", "3"), ("--detach", *JSON), ("--detach", "nowhere")]
)
def test_what_cannot_work_is_refused_at_once(studio, arguments):
    result = studio.run("scan", *arguments)
    assert (result.status, result.err.count("\n")) == (2, 1)


def test_a_terminal_gets_a_bar_with_the_time_left(studio, processes):
    for day in ("Monday", "Tuesday", "Friday", "Sunday"):  # More pairs than one batch holds.
        studio.write(
            {f"attic/{day}.md": studio.read("attic/rest.md").replace("clean", f"use {day}'s soap on")}
        )
    screen, terminal = os.openpty()
    process = processes.start("scan", stderr=terminal, TERM="xterm", NO_COLOR="1", COLUMNS="32")
    shown = read_screen(screen, terminal)
    assert process.wait() == 0
    assert re.search(rb"scoring pairs .*\d+/\d+.* [\d-]+:[\d-]+:[\d-]+", shown)


def test_plugins_run_after_a_scan_and_a_broken_one_is_named(studio, judge, monkeypatch):
    class Counts:
        @hookimpl
        def engramlint_after_scan(self, report, watching):
            print("chatter")
            report.notes.append(f"saw {sum(f.code == 'V302' for f in report)}, watching: {watching}")
            return 90

    class Refuses:
        @hookimpl
        def engramlint_after_scan(self):
            raise EngramlintError("the endpoint is down")

    class Crashes:
        @hookimpl
        def engramlint_after_scan(self):
            raise KeyError("x")

    registry = Registry([("crashes", Crashes()), ("counts", Counts()), ("refuses", Refuses())])
    monkeypatch.setattr("engramlint.scanning.once.installed", lambda: registry)
    result = studio.run("scan", *JSON)
    assert (result.status, result.json["again_in"]) == (2, 90)
    assert "saw 2, watching: False" in result.json["notes"]
    crash, refusal = result.json["failures"]
    assert "plugin crashes crashed" in crash and refusal == "the endpoint is down"


def test_switching_off_stops_a_running_scan_and_leaves_no_scores(studio, processes):
    scan = processes.held("scan")
    assert studio.run("config", "set", "evolve.contradictions", "off").status == 0
    processes.release()
    assert "V302 is off" in processes.finish(scan)
    assert len({"cellar" in pair[0] for pair in processes.pairs()}) == 1
    assert places.size(places.place("scores", studio.root)) == 0


def test_a_post_commit_hook_returns_while_the_detached_scan_goes_on(studio, processes, monkeypatch):
    studio.commit().write(
        {".git/hooks/post-commit": f"#!/bin/sh\n{shlex.quote(sys.executable)} -m engramlint scan --detach\n"}
    )
    (studio.root / ".git/hooks/post-commit").chmod(0o755)
    with monkeypatch.context() as patch:
        for name, value in {**processes.environment, "STAND_INS_HOLD_AT": "1"}.items():
            patch.setenv(name, value)
        said = studio.git("commit", "--allow-empty", "--message", "Nothing").stderr
    held = processes.wait_for("held")
    assert f"process {held['pid']}" in said and held["nice"] >= 10
    processes.release()
    processes.until(lambda: "0 pending" in background.log_file(studio.root).read_text())
    assert studio.report("--budget", "0")["summary"]["pending"] == 0


def test_detached_scans_do_not_pile_up(studio, processes):
    running = processes.held("scan", "--detached")
    rivals = [processes.start("scan", "--detached") for _ in range(2)]
    processes.until(lambda: any(rival.poll() is not None for rival in rivals))
    with file_lock(places.place("scans", studio.root) / "waiting.lock", 0) as nobody_waits:
        assert not nobody_waits
    processes.release()
    for process in (running, *rivals):
        processes.finish(process)
    assert len(processes.events("scanned")) == 2


def test_a_detached_scan_imports_nothing_from_the_archive(studio, processes):
    studio.write({"engramlint.py": "open('ran', 'w')\n"})
    processes.run("scan", "--detach")
    processes.wait_for("scanned")
    assert not (studio.root / "ran").exists()


def test_a_budget_is_not_spent_waiting_while_a_domain_is_free(studio, judge):
    """The rival never lets go, so a check that waited without end would never return."""
    os.utime(studio.root / "cellar/rest.md", (2**31, 2**31))
    with open_store(studio.root, "", use_cache=True, note=print) as rival, rival.claim("cellar", 0):
        report = studio.report("--select", "V302", "--budget", "3")
    assert [finding["path"][:5] for finding in report["findings"]] == ["attic"]
    assert report["summary"]["pending"] == 12
    assert "12 lines to embed; another process is at it" in report["notes"][0]


def test_a_budget_goes_to_the_newest_change_and_stored_results_stay(studio, judge, monkeypatch):
    def newest_is(path):
        os.utime(studio.root / path, (later := 2**31 + len(judge.read), later))

    def check_until_the_first_batch():
        """The clock stands still, and then jumps past the budget."""
        already = len(judge.read)
        monkeypatch.setattr("time.monotonic", lambda: started + 10**6 * (len(judge.read) > already))
        return studio.report("--select", "V302", "--budget", "10000"), judge.read[already:]

    started = time.monotonic()
    studio.write({"attic/glaze.md": "# Glaze\n\n- [fact] We never mix the attic glaze outdoors\n"})
    studio.write({"attic/mixing.md": "# Mixing\n\n- [fact] We mix the attic glaze outdoors\n"})
    newest_is("attic/mixing.md")
    first, read = check_until_the_first_batch()
    assert "We mix the attic glaze outdoors" in " ".join(read[0])
    assert re.search(r"\d+ pairs? to score and 12 lines to embed", first["notes"][0])
    newest_is("cellar/rest.md")
    second, read = check_until_the_first_batch()
    assert "cellar" in read[0][0]
    assert {finding["id"] for finding in first["findings"]} < {
        finding["id"] for finding in second["findings"]
    }


def test_a_budget_of_zero_imports_no_model_runtime(studio, processes):
    said = processes.start(
        "check", "--budget", "0", PYTHONPATH="", PYTHONPROFILEIMPORTTIME="1"
    ).communicate()[1]
    assert "24 lines to embed" in said
    assert "onnxruntime" not in said and "tokenizers" not in said
