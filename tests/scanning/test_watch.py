import math
import os
import re
import shutil

import pytest

from engramlint.scanning import background
from engramlint.scanning.outcome import Outcome
from engramlint.scanning.watch import seconds_until_next_turn
from engramlint.scores import places


def has_ended(process_id):
    try:
        os.kill(process_id, 0)
    except ProcessLookupError:
        return True
    return False


def test_it_scores_each_change_at_low_priority_and_keeps_no_model_when_idle(studio, processes):
    watcher = processes.start("scan", "--watch")
    first = processes.wait_for("scanned", watching=True, pending=0)
    assert first["nice"] >= 10
    processes.until(lambda: has_ended(first["pid"]))
    assert watcher.pid not in {event["pid"] for event in processes.events("load")}
    assert studio.run("status", "--format", "json").json["watcher"] == watcher.pid
    assert f"process {watcher.pid} watches" in studio.run("scan", "--watch", "--detach").err

    before = processes.pairs()
    studio.write({"attic/new.md": "# New\n\n- [fact] We never scrub the attic kiln\n"})
    processes.wait_for("scanned", 2)
    new = processes.pairs()[len(before) :]
    assert new and not set(new) & set(before)
    assert studio.report("--budget", "0")["summary"]["pending"] == 0

    watcher.terminate()
    assert "0 pending" in processes.finish(watcher)
    assert background.watcher_of(studio.root) is None


def test_settings_take_effect_in_a_running_watcher_and_setting_again_retries(studio, processes):
    (processes.folder / "broken").touch()
    said = processes.run("scan", "--watch", "--detach")
    processes.detached.append(int(re.search(r"process (\d+)", said)[1]))
    assert "out of memory" in processes.wait_for("scanned")["failures"][0]
    assert "out of memory" in studio.run("status").out

    (processes.folder / "broken").unlink()
    processes.run("config", "set", "evolve.contradictions", "full")
    processes.wait_for("scanned", failures=[], pending=0)
    assert "out of memory" not in studio.run("status").out

    studio.run("config", "set", "--user", "evolve.contradictions", "off")
    processes.wait_for("scanned", mode="off")
    assert places.size(places.place("scores", studio.root)) == 0


def test_it_outlives_a_killed_turn_and_broken_settings_but_not_its_folder(studio, processes, tmp_path):
    with (tmp_path / "said").open("w") as said:
        watcher = processes.held("scan", "--watch", str(studio.root), stderr=said)
    os.kill(processes.wait_for("held")["pid"], 9)
    processes.release()
    processes.until(lambda: "status -9" in (tmp_path / "said").read_text())
    settings = studio.read(".engramlint.yaml")
    studio.write({".engramlint.yaml": "evolve: [\n"})
    processes.until(lambda: ".engramlint.yaml:" in (tmp_path / "said").read_text())
    studio.write({".engramlint.yaml": settings})
    processes.wait_for("scanned", pending=0, failures=[], mode="full")
    shutil.rmtree(studio.root)
    assert watcher.wait(60) == 2


def test_ending_the_watcher_ends_its_turn(studio, processes):
    watcher = processes.held("scan", "--watch")
    watcher.terminate()
    processes.finish(watcher)
    assert has_ended(processes.wait_for("held")["pid"])


@pytest.mark.parametrize(
    ("outcome", "seconds"),
    [
        (Outcome(), math.inf),
        (Outcome(pending=3), 0),
        (Outcome(pending=5), 300),
        (Outcome(pending=3, failures=["no network"]), 300),
        (Outcome(again_in=40), 40),
        (Outcome(again_in=0), 1),
    ],
)
def test_only_a_turn_that_got_further_is_followed_at_once(outcome, seconds):
    assert seconds_until_next_turn(outcome, Outcome(pending=5)) == seconds
