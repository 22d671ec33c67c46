"""Keeping one archive's diagnostics current."""

import asyncio
import time
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from lsprotocol import types

from engramlint.archive.layout import Layout
from engramlint.errors import EngramlintError
from engramlint.lsp import diagnostics, scoring
from engramlint.lsp.analysis import Analysis, analyse, disk_state
from engramlint.lsp.diagnostics import Diagnostics
from engramlint.lsp.documents import Document, root_of
from engramlint.lsp.editor import Editor

_SECONDS_BEFORE_RULES = 0.25
_SECONDS_BEFORE_SCORES = 0.75
# Events that never pause, as from a build, must not put the check off for ever.
_MAX_SECONDS_PUT_OFF = 3
_SECONDS_BETWEEN_POLLS = 2
_IDLE_PER_SECOND_POLLED = 50


class Watch:
    """A pause in typing runs the rules; a longer one reads the stored scores, and has the rest made."""

    def __init__(self, editor: Editor, root: Path) -> None:
        self.root = root
        self._editor = editor
        self._analysis: Analysis | None = None
        self._checking = asyncio.Lock()
        self._changed, self._has_pending = asyncio.Event(), asyncio.Event()
        self._changes = 0
        self._checked = -1
        self._may_score = True
        self._published: dict[Path, tuple[str, int | None, list[types.Diagnostic]]] = {}
        self._said: set[str] = set()
        self._tasks = [asyncio.create_task(job()) for job in (self._poll, self._follow, self._score)]

    def touch(self, *, on_disk: bool = False) -> None:
        self._changes += 1
        self._may_score |= on_disk
        self._changed.set()

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._tasks = []
        for uri, _, _ in self._published.values():
            self._send(uri, None, [])

    async def current(self, *, reread: bool = False) -> Analysis | None:
        """For the text as it is now. `reread` also takes in changes on disk that nobody has reported."""
        if reread or self._checked != self._changes:
            await self._check(reads_scores=False)
        return self._analysis

    async def _follow(self) -> None:
        while True:
            await self._changed.wait()
            latest = time.monotonic() + _MAX_SECONDS_PUT_OFF
            while self._changed.is_set() and time.monotonic() < latest:
                self._changed.clear()
                await asyncio.sleep(_SECONDS_BEFORE_RULES)
            analysis = await self.current()
            if analysis and analysis.uses_models:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), _SECONDS_BEFORE_SCORES)
                if not self._changed.is_set() and await self._pending():
                    self._has_pending.set()

    async def _score(self) -> None:
        """The open notes first, then all, for as long as that leaves less to do."""
        while True:
            await self._has_pending.wait()
            self._has_pending.clear()
            seen, pending = None, await self._pending()
            while pending and self._may_score:
                documents = self._editor.documents.under(self.root)
                paths = list(documents) if seen != self._changes else []
                seen, before = self._changes, pending
                texts = {path: document.text for path, document in documents.items()}
                message = f"looking for contradictions, {pending:,} pending"
                async with self._editor.scoring, self._editor.progress(message):
                    failures = await scoring.score(self.root, texts, paths)
                self._say(failures, types.MessageType.Warning)
                # Whatever stopped the models would stop them again at each keystroke.
                self._may_score = not failures
                pending = await self._pending()
                if pending == before and not paths and seen == self._changes:
                    break

    async def _poll(self) -> None:
        """Not every editor watches files, and none watches the user's settings or the date."""
        known = None
        while True:
            layout = self._analysis.settings.layout() if self._analysis else Layout()
            seconds = 0.0
            with suppress(EngramlintError, OSError):
                state, seconds = await self._editor.compute(partial(_timed_state, self.root, layout))
                if state != known:
                    known = state
                    self.touch(on_disk=True)
            await asyncio.sleep(_SECONDS_BETWEEN_POLLS + _IDLE_PER_SECOND_POLLED * seconds)

    async def _pending(self) -> int:
        await self._check(reads_scores=True)
        return self._analysis.report.summary.pending if self._analysis else 0

    async def _check(self, *, reads_scores: bool) -> None:
        async with self._checking:
            editor, changes = self._editor, self._changes
            documents, folders = editor.documents.under(self.root), frozenset(editor.documents.folders)
            own = {
                self.root / path: document
                for path, document in documents.items()
                if root_of(self.root / path, folders) == self.root
            }

            def work() -> tuple[Analysis, Diagnostics]:
                analysis = analyse(self.root, documents, folders, self._analysis, reads_scores=reads_scores)
                return analysis, diagnostics.of_analysis(analysis, editor.documents.uri_of, editor.codec)

            try:
                self._analysis, found = await editor.compute(work)
            except Exception as error:
                self._analysis, message = None, _explained(error)
                found = diagnostics.of_failure(message, self.root, own)
                self._say([message], types.MessageType.Error)
            else:
                self._say(self._analysis.report.failures, types.MessageType.Error)
                self._say(self._analysis.report.notes)
            self._checked = changes
            if self._tasks:
                self._publish(found, own)

    def _publish(self, found: Diagnostics, read: Mapping[Path, Document]) -> None:
        documents = self._editor.documents
        for path in sorted({*found, *read, *self._published}):
            document = read.get(path)
            if document and documents.open.get(path) is not document:
                continue  # It was typed in meanwhile, so these positions are out of date.
            state = (documents.uri_of(path), document.version if document else None, found.get(path, []))
            before = self._published.pop(path, None)
            if before and before[2] and before[0] != state[0]:
                self._send(before[0], None, [])
            if state != before:
                self._send(*state)
            if document or state[2]:
                self._published[path] = state

    def _send(self, uri: str, version: int | None, found: list[types.Diagnostic]) -> None:
        parameters = types.PublishDiagnosticsParams(uri=uri, diagnostics=found, version=version)
        self._editor.server.text_document_publish_diagnostics(parameters)

    def _say(self, messages: Iterable[str], kind: types.MessageType | None = None) -> None:
        """Each only once. One without a `kind` goes to the log."""
        for message in messages:
            if message not in self._said:
                self._said.add(message)
                if kind:
                    self._editor.show(message, kind)
                else:
                    self._editor.log(message)


def _timed_state(root: Path, layout: Layout) -> tuple[int, float]:
    started = time.thread_time()
    return disk_state(root, layout), time.thread_time() - started


def _explained(error: Exception) -> str:
    if isinstance(error, EngramlintError | OSError):
        return str(error)
    traceback.print_exception(error)
    return (
        f"{type(error).__name__}: {error}; this is a bug in engramlint, and the server's log has the details"
    )
