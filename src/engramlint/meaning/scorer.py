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
from engramlint.meaning.verdicts import Question, TextPair, Verdicts
from engramlint.scores import Store

_TEXTS_PER_BATCH = 256
_CHARACTERS_PER_BATCH = 40_000
_PAIRS_PER_BATCH = 64
# Under a budget, a batch must be over soon after the time is.
_BUDGETED_SHARE = 8
_LOGIT = struct.Struct("<f")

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
        self._embedder_id, self._reader_ids = models.embedder_id(), models.reader_ids(judge)
        self.model_ids = self._embedder_id, *self._reader_ids
        self.verdicts = Verdicts(judge)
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

    @cached_property
    def _second_reader(self) -> models.Judge:
        return self._load(self._judge_name, partial(models.load_judge, self._judge_name, second=True))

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

    def stored_scores(self, questions: Sequence[Question], threshold: float) -> dict[Question, float]:
        return self.verdicts.of(questions, threshold, self._stored_logits)

    def score(self, questions: Sequence[Question], threshold: float) -> dict[Question, float]:
        """As `stored_scores`, reading pairs in order until the time is spent."""
        scores: dict[Question, float] = {}
        size = self._batch_size(_PAIRS_PER_BATCH)
        for start in range(0, len(questions), size):
            # A change's likeliest pairs are read even if embedding took all the time.
            is_owed = self._request.known_lines is not None and not (self.pairs_scored or self._is_stopped)
            if not (self.seconds_left or is_owed):
                break
            batch = questions[start : start + size]
            try:
                scores |= self.verdicts.of(batch, threshold, self._logits)
            except models.ModelError as error:
                self._stop(error)
                break
            self.pairs_scored += len(batch)
            self._report("scoring pairs", len(scores), len(questions))
        self._report("scoring pairs", len(questions), len(questions))
        return scores

    def _pair_key(self, pair: TextPair, second: bool) -> bytes:
        return _key(self._reader_ids[second], *pair)

    def _stored_logits(self, pairs: Sequence[TextPair], second: bool) -> dict[TextPair, float]:
        by_key = {self._pair_key(pair, second): pair for pair in pairs}
        return {by_key[key]: _LOGIT.unpack(value)[0] for key, value in self.store.get(list(by_key)).items()}

    def _logits(self, pairs: Sequence[TextPair], second: bool) -> dict[TextPair, float]:
        known = self._stored_logits(pairs, second)
        if missing := [pair for pair in dict.fromkeys(pairs) if pair not in known]:
            reader = self._second_reader if second else self._judge
            packed = dict(zip(missing, map(_LOGIT.pack, reader.logits(missing)), strict=True))
            self.store.put({self._pair_key(pair, second): logit for pair, logit in packed.items()})
            known |= {pair: _LOGIT.unpack(logit)[0] for pair, logit in packed.items()}
        return known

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
