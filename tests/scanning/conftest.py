import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from meaning.conftest import judge  # noqa: F401
from stores import dead_url, postgres, store_url  # noqa: F401

THINGS = ("kiln", "wheel", "sink", "shelf", "bucket", "sieve")


@pytest.fixture
def studio(vault):
    """Two domains with contradictions of their own, and V302 on."""
    vault.write({".engramlint.yaml": "evolve:\n  contradictions: full\ndomains: [cellar, attic]\n"})
    for domain in ("cellar", "attic"):
        for name, adverb in (("Chores", ""), ("Rest", "never ")):
            lines = "".join(f"- [fact] We {adverb}clean the {domain} {thing}\n" for thing in THINGS)
            vault.write({f"{domain}/{name.lower()}.md": f"# {name}\n\n{lines}"})
    return vault


class Processes:
    """Real `engramlint` processes, with the plugin `stand_ins`."""

    def __init__(self, folder):
        self.folder = folder
        self.started = []
        self.detached = []
        metadata = folder / "stand_ins-1.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text("Name: stand-ins\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text("[engramlint]\nstand_ins = stand_ins\n")
        (folder / "events").touch()
        (folder / "hold").touch()
        here = Path(__file__).parent
        path = os.pathsep.join(map(str, (folder, here, here.parent)))
        self.environment = {"PYTHONPATH": path, "STAND_INS": str(folder)}

    def start(self, *arguments, stderr=subprocess.PIPE, **environment):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "engramlint", *arguments],
            env={**os.environ, **self.environment, **environment},
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def finish(self, process):
        out, err = process.communicate(timeout=120)
        assert process.returncode in (0, 1), err
        return json.loads(out) if "json" in process.args else err

    def run(self, *arguments, **environment):
        return self.finish(self.start(*arguments, **environment))

    def held(self, *arguments, at=1, **environment):
        """Started, and stopped inside the judge's `at`th call until `release`."""
        process = self.start(*arguments, STAND_INS_HOLD_AT=str(at), **environment)
        self.wait_for("held")
        return process

    def release(self):
        (self.folder / "hold").unlink(missing_ok=True)

    def events(self, name):
        lines = (self.folder / "events").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if event["event"] == name]

    def pairs(self, name="read"):
        return [tuple(pair) for event in self.events(name) for pair in event["pairs"]]

    def wait_for(self, name, count=1, **facts):
        def matching():
            return [event for event in self.events(name) if facts.items() <= event.items()][count - 1 :]

        return self.until(matching)[0]

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)
        return result


@pytest.fixture
def processes(tmp_path):
    if os.name == "nt":
        pytest.skip("needs POSIX signals")
    processes = Processes(tmp_path / "stand-ins")
    yield processes
    processes.release()
    for group in [*(p.pid for p in processes.started if p.poll() is None), *processes.detached]:
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)
    for process in processes.started:
        process.wait()
