"""Running a derivation: is it due, what are its tasks shown, and which records are committed."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from engramlint import __version__, models
from engramlint.derive.admission import Admission, Rejected
from engramlint.derive.definitions import Derivation
from engramlint.derive.history import VERSION, History, Log
from engramlint.derive.items import Item
from engramlint.derive.pool import Pool
from engramlint.derive.services import Rehearsed, Services
from engramlint.derive.sources import Batch
from engramlint.derive.task import TaskContext
from engramlint.engine.context import Run
from engramlint.errors import EngramlintError
from engramlint.llm.aliases import resolve_alias
from engramlint.llm.json_values import parse_json
from engramlint.scores.locks import file_lock
from engramlint.scores.places import place
from engramlint.terminal import plural


class Busy(EngramlintError):
    pass


@contextmanager
def sole_runner(run: Run) -> Iterator[None]:
    """Two processes would derive the same changes twice."""
    file = place("replies", run.archive.root) / "derive.lock"
    with file_lock(file, 0) as held:
        if not held:
            raise Busy("another process is deriving in this archive; try again when it is done")
        yield


class Plan:
    """One derivation's next run. Making it calls no model."""

    def __init__(self, derivation: Derivation, pool: Pool, *, force: bool = False) -> None:
        """`force` sets `min_interval` aside."""
        self.derivation, self._pool = derivation, pool
        self._history = history = History(pool.run.archive)
        self._now = datetime.now(UTC)
        self._run_ids = history.standing_ids(derivation.name, derivation.fingerprint)
        self._runs = [history.log(derivation.name, run_id) for run_id in self._run_ids]
        self.batch = Batch(derivation, pool, self._runs)
        self.wait = 0.0
        """The seconds until `min_interval` lets pending work run."""
        self.is_due, self.reason = self._why()
        if self.is_due and not force and (wait := self._time_left()) > 0:
            self.is_due, self.wait = False, wait
            self.reason += f", but `min_interval` holds it back for {wait:,.0f} s more"

    def _why(self) -> tuple[bool, str]:
        sources = {name: s for name, s in self.batch.sources.items() if s.spec.kind != "related"}
        for name, source in sources.items():
            if not source.items and not source.spec.allow_empty:
                if source.too_long:
                    return False, f"all that `{name}` has left is longer than its `max_tokens`"
                return False, f"`{name}` has nothing{' new' * (source.spec.kind == 'changes')}"
        # A source with nothing left that fits must not keep the derivation due for ever.
        fresh = [name for name, source in sources.items() if source.pending < len(source.unseen)]
        news = " and ".join(f"`{name}` has {len(sources[name].unseen):,} unseen" for name in fresh)
        if not self._runs:
            first = (
                "its definition changed" if self._history.run_ids(self.derivation.name) else "it never ran"
            )
            return True, f"{first}, and {news}" if news else first
        has_changes = any(source.spec.kind == "changes" for source in sources.values())
        if self._runs[-1]["trigger"] != self.batch.trigger:
            return True, news or "what its trigger covers has changed"
        if news and (has_changes or any(s.get("pending") for s in self._runs[-1]["sources"].values())):
            return True, news
        return False, "nothing that its trigger covers has changed"

    def _time_left(self) -> float:
        """A failed run counts too, or a server that is down would be asked after every save."""
        name, interval = self.derivation.name, self.derivation.min_interval
        if not interval:
            return 0
        logs = [self._history.log(name, last) for last in self._history.run_ids(name)[-1:]]
        times = [datetime.fromisoformat(log["started"]) for log in (*logs, *self._history.failed(name))]
        ages = [(self._now - then).total_seconds() for then in times if then <= self._now]
        return interval - min(ages, default=interval)

    def rehearse(self) -> list[dict[str, Any]]:
        """The tasks up to the first that has a prompt, with its `messages`.

        Nothing is asked, and nothing is written.
        """
        log: Log = {"tasks": []}
        with Services(self._pool.run, dry=True) as services:
            try:
                self._run_tasks(services, log)
            except Rehearsed as stop:
                log["tasks"][-1]["messages"] = stop.messages
        return list(log["tasks"])

    def execute(self) -> Log:
        """Commits the run with its records, or nothing. The log's `status` says which."""
        derivation, history = self.derivation, self._history
        log: Log = {
            "version": VERSION,
            "id": history.new_id(derivation.name, derivation.fingerprint, self._now),
            "derivation": derivation.name,
            "status": "done",
            "started": self._now.isoformat(timespec="milliseconds"),
            "reason": self.reason,
            "trigger": self.batch.trigger,
            "sources": {},
            "tasks": [],
            "records": [],
            "rejected": [],
            "usage": {},
            "config": self._snapshot(),
        }
        services = Services(self._pool.run)
        try:
            try:
                with services:
                    emitted = self._run_tasks(services, log)
            finally:
                log["sources"] = {name: source.log() for name, source in self.batch.sources.items()}
                counts = ("prompt_tokens", "completion_tokens")
                log["usage"] = {key: sum(getattr(each, key) for each in services.attempts) for key in counts}
            history.commit(log, self._admit(*emitted, log) if emitted else [])
        except (EngramlintError, OSError) as error:
            log |= {"status": "failed", "error": str(error), "records": []}
            history.keep_failure(log)
        self._pool.reread_records()
        return log

    def _snapshot(self) -> dict[str, Any]:
        """It may be committed, so it names no endpoint."""
        settings, derivation = self._pool.run.settings, self.derivation
        alias = resolve_alias(settings, derivation.model) if derivation.needs_model else None
        return {
            "engramlint": __version__,
            "definition": derivation.normalised(),
            "schema": derivation.schema,
            "statements": settings["evolve.statements"],
            "embedder": models.embedder_id(),
            "judge": models.judge_id(settings["evolve.judge"]),
            "llm": alias and alias.model,
        }

    def _run_tasks(self, services: Services, log: Log) -> tuple[Mapping[str, Any], Mapping[str, Item]] | None:
        """The emitting task's output, and what it was shown."""
        batch = self.batch
        batch.find_related(services)
        if not all(source.items or source.spec.allow_empty for source in batch.sources.values()):
            # These changes have no neighbours. Were they kept pending, they would hold up all later ones.
            return None
        outputs: dict[str, Any] = {}
        shown: dict[str, Mapping[str, Item]] = {}
        for name, (use, task) in self.derivation.tasks.items():
            context = TaskContext(batch, services, self.derivation.model, _copied(outputs))
            entry: dict[str, Any] = {"id": name, "use": use}
            log["tasks"].append(entry)
            first_attempt = len(services.attempts)
            try:
                entry["output"] = outputs[name] = _copied(dict(task.run(context)))
            except (EngramlintError, Rehearsed):
                raise
            except Exception as error:
                raise EngramlintError(
                    f"the task `{name}` crashed: {type(error).__name__}: {error}"
                ) from error
            finally:
                shown[name] = {key: item for key in context.shown if (item := batch.find(key))}
                entry["visible"] = {batch.labels[key]: key for key in shown[name]}
                entry["attempts"] = list(map(asdict, services.attempts[first_attempt:]))
        return outputs[self.derivation.emit.task], shown[self.derivation.emit.task]

    def _admit(
        self, output: Mapping[str, Any], shown: Mapping[str, Item], log: Log
    ) -> Sequence[dict[str, Any]]:
        if not isinstance(output.get("records"), list):
            raise EngramlintError(f"the output of `{self.derivation.emit.task}` has no list of `records`")
        earlier = set(self._run_ids)
        standing = [
            record
            for record in self._pool.records.standing
            if record.derivation == self.derivation.name and record["run"] in earlier
        ]
        admission, records = Admission(self.derivation, self.batch, shown, standing), []
        for proposal in output["records"]:
            try:
                records.append(admission.admit(proposal, log["id"], self._pool.run.request.today))
            except Rejected as reason:
                log["rejected"].append({"reason": str(reason), "record": proposal})
        log["records"] = [record["id"] for record in records]
        return records


def _copied(output: dict[str, Any]) -> dict[str, Any]:
    """Also refuses what is not JSON."""
    return dict(parse_json(json.dumps(output)))


def summary(log: Log) -> str:
    """One line about a run, with all that it left undone."""
    if log["status"] != "done":
        return f"failed, and committed nothing: {log.get('error')}"
    parts = [plural(len(log["records"]), "record")]
    parts += [f"{len(log['rejected']):,} rejected"] * bool(log["rejected"])
    parts += ["no task ran, as there were no neighbours"] * (not log["tasks"])
    return ", ".join(parts + remainders(log["sources"]))


def remainders(sources: Mapping[str, Any]) -> list[str]:
    parts = []
    for name, source in sources.items():
        counts = {
            "pending": source["pending"],
            "left out by the budget": source["left_out"] - source["pending"],
            "longer than `max_tokens`": source["too_long"],
            "withheld as disputed": source["disputed"],
        }
        parts += [f"{count:,} of `{name}` {what}" for what, count in counts.items() if count > 0]
    return parts
