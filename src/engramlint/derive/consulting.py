"""V302's second opinion, as `scan` gets it: the LLM reads each finding and near miss that it has not read."""

import math
import time
from contextlib import closing
from dataclasses import replace

from engramlint.archive.text import collapse
from engramlint.derive.opinions import (
    CONFIRMED,
    DISMISSED,
    NOTE,
    UNANSWERED,
    Opinion,
    Opinions,
    dismissal_note,
    is_acknowledged,
    prompt_for,
)
from engramlint.derive.services import open_client
from engramlint.engine.context import Run
from engramlint.engine.run import start_run
from engramlint.llm.client import Client, LlmError
from engramlint.meaning.listing import list_tensions
from engramlint.meaning.pipeline import Judged
from engramlint.meaning.tension import KINDS
from engramlint.terminal import plural

NEAR_MISS = 0.5
_MAX_TOKENS = 400
# The explanation comes first, so that the verdict can follow from it.
_ANSWER = {
    "type": "object",
    "properties": {
        "explanation": {"type": "string", "minLength": 1, "maxLength": 240},
        "verdict": {"type": "string", "enum": [CONFIRMED, DISMISSED]},
        "tension": {"type": "string", "enum": list(KINDS)},
    },
    "required": ["explanation", "verdict", "tension"],
    "additionalProperties": False,
}


def consult(run: Run, *, again: bool) -> None:
    """`again` also asks about the pairs that got no usable answer before."""
    report, request = run.report, run.request
    report.notes[:] = [note for note in report.notes if not note.startswith(NOTE)]
    opinions, pairs = Opinions(run), _doubtful_pairs(run)
    waiting = [p for p in pairs if not (said := opinions.get(p)) or (again and said.verdict == UNANSWERED)]
    deadline = run.started + (math.inf if request.budget is None else request.budget)
    done = 0
    try:
        with closing(open_client(run, opinions.alias.name)) as client:
            while done < len(waiting) and time.monotonic() < deadline:
                opinions.put(waiting[done], _ask(client, waiting[done]))
                done += 1
                if request.progress:
                    request.progress("asking for second opinions", done, len(waiting))
    finally:
        report.summary.pending += len(waiting) - done
        read = [(pair, opinion) for pair in pairs if (opinion := opinions.get(pair))]
        run.note(f"{NOTE} read {plural(done, 'line pair')}, and has {len(waiting) - done:,} to go")
        threshold = run.settings["evolve.threshold"]
        if dismissed := sum(
            said.verdict == DISMISSED and pair.probability >= threshold for pair, said in read
        ):
            run.note(dismissal_note(dismissed))
        if unanswered := sum(said.verdict == UNANSWERED for _, said in read):
            run.note(
                f"{NOTE} got no answer on {plural(unanswered, 'line pair')}; `engramlint opinions` says why"
            )


def _doubtful_pairs(run: Run) -> list[Judged]:
    """From the stored scores, the likeliest first."""
    stored = start_run(run.archive, run.settings, replace(run.request, budget=0, progress=None))
    pairs = [
        entry.pair
        for entry in list_tensions(stored)
        if (entry.clashes or entry.pair.probability >= NEAR_MISS) and not is_acknowledged(run, entry.pair)
    ]
    return sorted(pairs, key=lambda pair: -pair.probability)


def _ask(client: Client, pair: Judged) -> Opinion:
    try:
        answer = client.ask(prompt_for(pair), _ANSWER, _MAX_TOKENS)
    except LlmError as error:
        if not error.endpoint_works:
            raise
        return Opinion(UNANSWERED, "", str(error), client.alias.model)
    return Opinion(answer["verdict"], answer["tension"], collapse(answer["explanation"]), client.alias.model)
