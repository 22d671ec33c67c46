"""The models that sources and tasks may use. None is loaded or called until it is needed."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any

from engramlint.engine.context import Run
from engramlint.errors import EngramlintError
from engramlint.llm.aliases import resolve_alias
from engramlint.llm.client import Attempt, Client
from engramlint.llm.json_values import Schema
from engramlint.llm.prompts import Messages, messages_for
from engramlint.meaning.pipeline import open_scorer
from engramlint.meaning.scorer import Scorer
from engramlint.meaning.statements import Statement
from engramlint.meaning.verdicts import Question, TextPair
from engramlint.scores.places import place

if TYPE_CHECKING:
    from engramlint.meaning.similarity import Vectors

# No probability reaches it, so the scorer reads each pair in the given order only.
_ONE_ORDER = 2.0


class Rehearsed(Exception):
    """Ends a dry run where it would have asked the model."""

    def __init__(self, messages: Messages) -> None:
        self.messages = messages


def open_client(run: Run, alias: str) -> Client:
    cache = place("replies", run.archive.root) if run.request.use_cache else None
    return Client(resolve_alias(run.settings, alias), cache)


class Services(ExitStack):
    def __init__(self, run: Run, *, dry: bool = False) -> None:
        super().__init__()
        self.run = run
        self.attempts: list[Attempt] = []
        self._dry = dry
        self._clients: dict[str, Client] = {}

    @cached_property
    def _scorer(self) -> Scorer:
        return self.enter_context(open_scorer(self.run))

    def vectors(self, statements: Sequence[Statement]) -> "Vectors":
        """Unit vectors, a row for each."""
        from engramlint.meaning.similarity import as_matrix

        texts = [statement.in_context for statement in statements]
        found = self._scorer.stored_vectors(texts)
        if missing := [text for text in dict.fromkeys(texts) if text not in found]:
            found |= self._scorer.embed(missing)
        self._expect(all(text in found for text in missing))
        return as_matrix([found[text] for text in texts])

    def contradiction(self, pairs: Sequence[TextPair]) -> list[float]:
        """The NLI judge's probability for each pair, read in the given order."""
        questions = [Question(*pair) for pair in pairs]
        scores = self._scorer.score(list(dict.fromkeys(questions)), _ONE_ORDER) if pairs else {}
        self._expect(all(question in scores for question in questions))
        return [scores[question] for question in questions]

    def _expect(self, is_complete: bool) -> None:
        if not is_complete:
            raise self._scorer.failure or EngramlintError("the budget ran out")

    def ask(self, alias: str, prompt: str, schema: Schema, max_tokens: int, accepts: Schema | None) -> Any:
        if self._dry:
            raise Rehearsed(messages_for(prompt, schema))
        if alias not in self._clients:
            self._clients[alias] = open_client(self.run, alias)
            self._clients[alias].attempts = self.attempts
            self.callback(self._clients[alias].close)
        return self._clients[alias].ask(prompt, schema, max_tokens, accepts)
