"""A plugin for the processes that tests start: stand-in models that keep a log and can be held up."""

import json
import os
import time
from pathlib import Path

from meaning.conftest import NeverJudge, WordEmbedder

from engramlint import hookimpl, models

FOLDER = Path(os.environ["STAND_INS"])


def log(event, **facts):
    with (FOLDER / "events").open("ab", buffering=0) as file:
        entry = {"event": event, "pid": os.getpid(), "nice": os.nice(0), **facts}
        file.write(json.dumps(entry).encode() + b"\n")


class Judge(NeverJudge):
    calls = 0

    def logits(self, pairs, **_):
        self.calls += 1
        log("read", pairs=pairs)
        if self.calls == int(os.environ.get("STAND_INS_HOLD_AT", 0)):
            log("held", pairs=pairs)
            while (FOLDER / "hold").exists():
                time.sleep(0.05)
        return super().logits(pairs)


def loader(model):
    def load(*_, second=False, **__):
        log("load")
        if (FOLDER / "broken").exists():
            raise models.ModelError("out of memory; free some")
        return NeverJudge() if second else model()

    return load


models.load_embedder, models.load_judge = loader(WordEmbedder), loader(Judge)


@hookimpl
def engramlint_after_scan(settings, report, watching):
    mode, pending = settings["evolve.contradictions"], report.summary.pending
    log("scanned", watching=watching, mode=mode, pending=pending, failures=report.failures)
