"""The editor at the other end: what it can do, and what it has been told."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.workspace import PositionCodec

from engramlint.lsp.documents import Documents
from engramlint.terminal import printable

_Result = TypeVar("_Result")


class Editor:
    def __init__(self, server: LanguageServer) -> None:
        self.server = server
        self.documents = Documents()
        self.scoring = asyncio.Lock()
        """Held while a child process has the models in memory."""
        self._worker = ThreadPoolExecutor(1)

    @property
    def codec(self) -> PositionCodec:
        return self.server.workspace.position_codec

    @property
    def resolves_edits(self) -> bool:
        """Whether it asks for an action's edit once the user has chosen the action."""
        return "edit" in (self.can("text_document.code_action.resolve_support.properties") or ())

    def can(self, capability: str) -> Any:
        """The value at a dotted path in its capabilities, or None."""
        value: Any = self.server.client_capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return value

    async def compute(self, work: Callable[[], _Result]) -> _Result:
        """Off the thread that reads the editor's messages, and one piece at a time."""
        return await asyncio.get_running_loop().run_in_executor(self._worker, work)

    def show(self, message: str, kind: types.MessageType) -> None:
        self.server.window_show_message(types.ShowMessageParams(kind, printable(f"engramlint: {message}")))

    def log(self, message: str) -> None:
        self.server.window_log_message(types.LogMessageParams(types.MessageType.Info, printable(message)))

    @asynccontextmanager
    async def progress(self, message: str) -> AsyncIterator[None]:
        token, bar = uuid.uuid4().hex, self.server.work_done_progress
        is_shown = bool(self.can("window.work_done_progress"))
        try:
            if is_shown:
                await self.server.window_work_done_progress_create_async(
                    types.WorkDoneProgressCreateParams(token)
                )
                bar.begin(token, types.WorkDoneProgressBegin("engramlint", message=message))
        except JsonRpcException:
            is_shown = False
        try:
            yield
        finally:
            if is_shown:
                bar.end(token, types.WorkDoneProgressEnd())
