"""Asking the models, by way of the store and within a budget. A model loads only if something is missing."""

import hashlib
import math
import struct
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import TypeVar

from engramlint import models
from engramlint.engine.context import Request
from engramlint.scores import Store

_TEXTS_PER_BATCH = 256
_CHARACTERS_PER_BATCH = 40_000
_PAIRS_PER_BATCH = 64
# Under a budget, a batch must be over soon after the time is.
_BUDGETED_SHARE = 8
_LOGIT = struct.Struct("<f")

TextPair = tuple[str, str]
_Model = TypeVar("_Model")


class Scorer:
    def __init__(
        self, store: Store, judge: str, request: Request, started: float, note: Callable[[str], None]
    ) -> None:
        self.store = store
        self._note = note
        self._is_stopped = False
        self._judge_name = judge
        self._request = request
        self._deadline = math.inf if request.budget is None else started + request.budget
        self.model_ids = self._embedder_id, self._judge_id = models.embedder_id(), models.judge_id(judge)
        self.calibration = models.calibration(judge)
        self.pairs_scored = 0
        self.failure: models.ModelError | None = None
        """Why a model could not run. What is stored is still used."""

    @property
    def seconds_left(self) -> float:
        return 0 if self._is_stopped else max(0.0, self._deadline - time.monotonic())

    @cached_property
    def _embedder(self) -> models.Embedder:
        return self._load(models.EMBEDDER, models.load_embedder)

    @cached_property
    def _judge(self) -> models.Judge:
        return self._load(self._judge_name, partial(models.load_judge, self._judge_name))

    @property
    def _has_time_to_download(self) -> bool:
        """A download, a build or the wait for another's can take minutes, and cannot be cut short."""
        return self._request.budget is None or self._request.download_despite_budget

    def _load(self, name: str, load: Callable[..., _Model]) -> _Model:
        was_built, started = models.is_built(name), time.monotonic()
        model = load(download=self._request.download and self._has_time_to_download)
        if self._request.download_despite_budget and not was_built:
            self._deadline += time.monotonic() - started
        return model

    def _stop(self, error: models.ModelError) -> None:
        self._is_stopped = True
        if isinstance(error, models.UnbuiltModelError) and self._request.download:
            self._note(f"a run with a budget fetches no model, and {error}")
        else:
            self.failure = error

    def stored_vectors(self, texts: Sequence[str]) -> dict[str, bytes]:
        by_key = {_key(self._embedder_id, text): text for text in texts}
        return {by_key[key]: vector for key, vector in self.store.get(list(by_key)).items()}

    def embed(self, texts: Sequence[str], share: float = 1.0, *, noun: str = "lines") -> dict[str, bytes]:
        """Vectors as float16, in order, until this share of the time left is spent."""
        vectors: dict[str, bytes] = {}
        keep = self.seconds_left * (1 - share) if self._request.budget is not None else 0
        for batch in self._batches(texts):
            if self.seconds_left <= (keep if vectors else 0):
                break
            try:
                rows = self._embedder.embed(batch)
            except models.ModelError as error:
                self._stop(error)
                break
            made = {text: row.astype("float16").tobytes() for text, row in zip(batch, rows, strict=True)}
            self.store.put({_key(self._embedder_id, text): vector for text, vector in made.items()})
            vectors |= made
            self._report(f"embedding {noun}", len(vectors), len(texts))
        self._report(f"embedding {noun}", len(texts), len(texts))
        return vectors

    def stored_scores(self, pairs: Sequence[TextPair], threshold: float) -> dict[TextPair, float]:
        """The lower probability of the two orders; the first alone where that already fails."""
        forward = self._stored_probabilities(pairs)
        backward = self._stored_probabilities([(b, a) for (a, b), p in forward.items() if p >= threshold])
        return {
            (a, b): p if p < threshold else min(p, backward[b, a])
            for (a, b), p in forward.items()
            if p < threshold or (b, a) in backward
        }

    def score(self, pairs: Sequence[TextPair], threshold: float) -> dict[TextPair, float]:
        """As `stored_scores`, reading pairs in order until the time is spent."""
        scores: dict[TextPair, float] = {}
        size = self._batch_size(_PAIRS_PER_BATCH)
        for start in range(0, len(pairs), size):
            # A change's likeliest pairs are read even if embedding took all the time.
            is_owed = self._request.known_lines is not None and not (self.pairs_scored or self._is_stopped)
            if not (self.seconds_left or is_owed):
                break
            batch = pairs[start : start + size]
            try:
                forward = self._probabilities(batch)
                backward = self._probabilities([(b, a) for (a, b), p in forward.items() if p >= threshold])
            except models.ModelError as error:
                self._stop(error)
                break
            scores |= {(a, b): min(p, backward.get((b, a), p)) for (a, b), p in forward.items()}
            self.pairs_scored += len(batch)
            self._report("scoring pairs", len(scores), len(pairs))
        self._report("scoring pairs", len(pairs), len(pairs))
        return scores

    def _stored_probabilities(self, pairs: Sequence[TextPair]) -> dict[TextPair, float]:
        by_key = {_key(self._judge_id, *pair): pair for pair in pairs}
        stored = self.store.get(list(by_key))
        return {by_key[key]: self._probability(value) for key, value in stored.items()}

    def _probabilities(self, pairs: Sequence[TextPair]) -> dict[TextPair, float]:
        known = self._stored_probabilities(pairs)
        if missing := [pair for pair in pairs if pair not in known]:
            logits = dict(zip(missing, map(_LOGIT.pack, self._judge.logits(missing)), strict=True))
            self.store.put({_key(self._judge_id, *pair): logit for pair, logit in logits.items()})
            known |= {pair: self._probability(logit) for pair, logit in logits.items()}
        return known

    def _probability(self, packed_logit: bytes) -> float:
        scale, shift = self.calibration
        return 0.5 + 0.5 * math.tanh((scale * _LOGIT.unpack(packed_logit)[0] + shift) / 2)

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        """Also by length, as one engram's opening costs as much as twenty lines."""
        size, room = self._batch_size(_TEXTS_PER_BATCH), self._batch_size(_CHARACTERS_PER_BATCH)
        batch: list[str] = []
        characters = 0
        for text in texts:
            if batch and (len(batch) == size or characters + len(text) > room):
                yield batch
                batch, characters = [], 0
            batch.append(text)
            characters += len(text)
        if batch:
            yield batch

    def _batch_size(self, usual: int) -> int:
        return usual if self._request.budget is None else usual // _BUDGETED_SHARE

    def _report(self, label: str, done: int, total: int) -> None:
        if self._request.progress:
            self._request.progress(label, done, total)


def _key(model: str, *texts: str) -> bytes:
    return hashlib.sha256("\0".join((model, *texts)).encode(errors="replace")).digest()[:20]
