"""V301: engrams whose opening text means nearly the same."""

import math
import re
from collections.abc import Iterator, Sequence

from engramlint.archive.engram import Engram, leader
from engramlint.engine.context import Context
from engramlint.engine.findings import Finding, locate
from engramlint.engine.rule import Rule, set_scope
from engramlint.errors import EngramlintError
from engramlint.meaning.memo import Memo
from engramlint.meaning.pipeline import open_scorer
from engramlint.meaning.scorer import Scorer
from engramlint.terminal import plural

MIN_SIMILARITY = 0.94
MAX_ENGRAMS = 5000
SHOWN_PER_DOMAIN = 10
_KEPT_PER_DOMAIN = 1000
_LEAD_CHARACTERS = 450 * 4

_Twin = tuple[str, str, float]


def lead_text(engram: Engram) -> str:
    """The title, the description and the first paragraphs."""
    parts = [part for part in (engram.title, engram.description) if part]
    for paragraph in filter(
        None, map(str.strip, re.split(r"\n[ \t]*\n", engram.body[: 2 * _LEAD_CHARACTERS]))
    ):
        if len(parts) > 2 and sum(map(len, parts)) + len(paragraph) > _LEAD_CHARACTERS:
            break
        parts.append(paragraph)
    return "\n\n".join(parts)[:_LEAD_CHARACTERS]


def findings(rule: Rule, context: Context) -> Iterator[Finding]:
    run = context.run
    clusters = [set(finding.data.get("members", ())) for finding in run.found if finding.code == "V201"]
    pending_before = run.report.summary.pending
    with open_scorer(run) as scorer:
        memo = Memo(run.archive.root, scorer.model_ids[0], enabled=run.request.use_cache)
        for domain, engrams in context.domains.items():
            live = [e for e in engrams if not (e.is_retired or e.is_speculative or e.is_history)]
            if len(live) > MAX_ENGRAMS:
                context.is_complete = False
                context.note(f"V301 skipped the domain {domain.name}: it has over {MAX_ENGRAMS:,} engrams")
            elif len(live) > 1 and any(run.covers(engram.path) for engram in live):
                twins = [
                    t for t in _twins(context, scorer, memo, live) if not any({*t[:2]} <= c for c in clusters)
                ]
                yield from _closest(rule, context, twins, {engram.path: engram for engram in live})
            elif len(live) > 1:
                context.is_complete = False
    if scorer.failure:
        raise EngramlintError(str(scorer.failure))
    if pending := run.report.summary.pending - pending_before:
        context.note(f"V301 is pending for {plural(pending, 'engram')}; `engramlint scan` does the rest")


def _twins(context: Context, scorer: Scorer, memo: Memo, engrams: Sequence[Engram]) -> list[_Twin]:
    name, fingerprint = f"twins of {engrams[0].domain.folder}", memo.fingerprint(engrams)
    remembered: list[_Twin] | None = memo.get(name, fingerprint)
    if remembered is not None:
        return remembered
    leads = {engram.path: lead_text(engram) for engram in engrams}
    vectors = _vectors(scorer, engrams[0].domain.name, list(dict.fromkeys(leads.values())))
    paths = [path for path, lead in leads.items() if lead in vectors]
    twins = _close_pairs(paths, [vectors[leads[path]] for path in paths]) if paths else []
    if len(paths) == len(leads):
        memo.put(name, fingerprint, twins)
    else:
        context.is_complete = False
        context.run.report.summary.pending += len(leads) - len(paths)
    return twins


def _vectors(scorer: Scorer, domain: str, leads: list[str]) -> dict[str, bytes]:
    vectors = scorer.stored_vectors(leads)
    if len(vectors) < len(leads) and (seconds := scorer.seconds_left):
        # Not the domain's own claim, or another process's V302 would spend its budget waiting for us.
        with scorer.store.claim(f"{domain}\0twins", None if math.isinf(seconds) else seconds) as claimed:
            vectors |= scorer.stored_vectors([lead for lead in leads if lead not in vectors])
            if claimed:
                vectors |= scorer.embed([lead for lead in leads if lead not in vectors], noun="openings")
    return vectors


def _close_pairs(paths: list[str], vectors: list[bytes]) -> list[_Twin]:
    import numpy as np

    from engramlint.meaning.similarity import as_matrix

    matrix = as_matrix(vectors)
    similarities = (matrix @ matrix.T).round(4)
    rows, columns = np.nonzero(np.triu(similarities >= MIN_SIMILARITY, 1))
    closest = np.argsort(-similarities[rows, columns], kind="stable")[:_KEPT_PER_DOMAIN]
    return [(paths[rows[n]], paths[columns[n]], float(similarities[rows[n], columns[n]])) for n in closest]


def _closest(
    rule: Rule, context: Context, twins: list[_Twin], by_path: dict[str, Engram]
) -> Iterator[Finding]:
    shown = 0
    for first, second, similarity in twins:
        pair = (by_path[first], by_path[second])
        carrier = leader(*pair)
        other = pair[pair[0] is carrier]
        scope = set_scope(engram.address for engram in pair)
        # The engine counts an acknowledged pair; it takes none of the places.
        shown += not context.run.acknowledgments.covers(rule.code, scope, carrier)
        if shown > SHOWN_PER_DOMAIN:
            context.is_complete = False
            context.note(
                f"V301 shows only the {SHOWN_PER_DOMAIN} closest pairs in the domain {carrier.domain.name}"
            )
            return
        yield rule.finding(
            carrier,
            f'"{carrier.title}" and "{other.title}" open with nearly the same meaning',
            hint="merge them, supersede one, or acknowledge that both are needed",
            related=[locate(other, message="its twin")],
            scope=scope,
            data={"similarity": round(similarity, 2)},
        )
