"""The protocol's messages, and which archive each belongs to."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

from lsprotocol import converters, types
from pygls.lsp.server import LanguageServer

from engramlint import __version__
from engramlint.archive.layout import CONFIG_NAME, find_root
from engramlint.archive.profiles import NOTES
from engramlint.engine.plugins import installed
from engramlint.errors import EngramlintError
from engramlint.lsp.actions import FIX_ALL, FOLLOW_UP, QUICK_FIX, Actions, sides_on
from engramlint.lsp.analysis import Analysis
from engramlint.lsp.documents import Document, root_of
from engramlint.lsp.editor import Editor
from engramlint.lsp.positions import range_of
from engramlint.lsp.watch import Watch


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts: pygls applies a partial change by `splitlines`, which also breaks at U+2028.
        super().__init__("engramlint", __version__, types.TextDocumentSyncKind.Full)
        self.editor = Editor(self)
        self.documents = self.editor.documents
        self.watches: dict[Path, Watch] = {}
        self.was_shut_down = False

    def changed(self, paths: Iterable[Path], *, on_disk: bool = False) -> None:
        roots = {folder for path in paths for folder in (path, *path.parents)}
        for root in roots & self.watches.keys():
            self.watches[root].touch(on_disk=on_disk)

    def find_archives(self) -> None:
        """Those of the open notes, and of the workspace folders that have settings."""
        folders = self.documents.folders
        roots = {root for root in map(find_root, folders) if os.path.isfile(root / CONFIG_NAME)}
        roots |= {
            root_of(path, folders)
            for path in self.documents.open
            if path.name == CONFIG_NAME or path.name.lower().endswith(NOTES.suffixes)
        }
        if roots != self.watches.keys():
            for root in self.watches.keys() - roots:
                self.watches.pop(root).stop()
            for root in roots - self.watches.keys():
                self.watches[root] = Watch(self.editor, root)
            self.changed(roots)

    async def analysis_of(self, uri: str, *, reread: bool = False) -> tuple[Analysis, str] | None:
        """With the file's path in its archive."""
        path = self.documents.path_of(uri)
        watch = self.watches.get(root_of(path, self.documents.folders)) if path else None
        analysis = await watch.current(reread=reread) if watch else None
        return (analysis, path.relative_to(analysis.archive.root).as_posix()) if analysis and path else None


def serve(requests: BinaryIO, replies: BinaryIO) -> int:
    server = Server()
    handlers: dict[str, Callable[..., Any]] = {
        types.INITIALIZED: _initialized,
        types.SHUTDOWN: _shutdown,
        types.EXIT: _exit,
        types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: _folders_changed,
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES: _files_changed,
        types.TEXT_DOCUMENT_DID_OPEN: _opened,
        types.TEXT_DOCUMENT_DID_CHANGE: _typed,
        types.TEXT_DOCUMENT_DID_SAVE: _saved,
        types.TEXT_DOCUMENT_DID_CLOSE: _closed,
        types.TEXT_DOCUMENT_HOVER: _hover,
        types.CODE_ACTION_RESOLVE: _resolve,
    }
    for method, handler in handlers.items():
        server.feature(method)(handler)
    options = types.CodeActionOptions([QUICK_FIX, FIX_ALL], resolve_provider=True)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)(_code_actions)
    server.command(FOLLOW_UP)(_follow_up)
    server.start_io(requests, replies)
    return 0 if server.was_shut_down else 1


def _initialized(ls: Server, params: types.InitializedParams) -> None:
    if ls.editor.can("workspace.did_change_watched_files.dynamic_registration"):
        # Every kind of file, since a link can lead to any.
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
        registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([registration]))
    uris = [folder.uri for folder in ls.workspace.folders.values()] or [ls.workspace.root_uri or ""]
    ls.documents.folders.update(filter(None, map(ls.documents.learn, uris)))
    ls.find_archives()


def _shutdown(ls: Server, params: None) -> None:
    ls.was_shut_down = True
    while ls.watches:
        ls.watches.popitem()[1].stop()


class _Nowhere:
    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...


def _exit(ls: Server, params: None) -> None:
    """Work that is cut short still reports its end, when nobody is left to read that."""
    ls.protocol.set_writer(_Nowhere())


def _folders_changed(ls: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    ls.documents.folders -= {ls.documents.path_of(folder.uri) for folder in params.event.removed}
    ls.documents.folders.update(filter(None, (ls.documents.learn(f.uri) for f in params.event.added)))
    ls.find_archives()


def _files_changed(ls: Server, params: types.DidChangeWatchedFilesParams) -> None:
    paths = filter(None, (ls.documents.path_of(event.uri) for event in params.changes))
    ls.find_archives()
    ls.changed((path for path in paths if ".git" not in path.parts), on_disk=True)


def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if path := ls.documents.learn(item.uri):
        ls.documents.open[path] = Document(item.uri, item.text, item.version)
        ls.find_archives()
        ls.changed([path])


def _typed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    item = params.text_document
    if params.content_changes and (path := ls.documents.path_of(item.uri)):
        ls.documents.open[path] = Document(item.uri, params.content_changes[-1].text, item.version)
        ls.changed([path])


def _saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    if path := ls.documents.path_of(params.text_document.uri):
        ls.find_archives()
        ls.changed([path], on_disk=True)


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    if path := ls.documents.path_of(params.text_document.uri):
        ls.documents.open.pop(path, None)
        ls.find_archives()
        ls.changed([path])


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    if not (found := await ls.analysis_of(params.text_document.uri)):
        return None
    rules, position = installed().rules, params.position
    for finding, place in sides_on(*found, types.Range(position, position)):
        span = range_of(place, ls.editor.codec)
        if span.start <= position <= span.end and finding.code in rules:
            return types.Hover(
                types.MarkupContent(types.MarkupKind.Markdown, rules[finding.code].page()), span
            )
    return None


async def _code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    found = await ls.analysis_of(params.text_document.uri)
    if found and not ls.editor.resolves_edits and (params.context.only or sides_on(*found, params.range)):
        found = await ls.analysis_of(params.text_document.uri, reread=True)
    if not found:
        return []
    actions = Actions(ls.editor, *found)
    return await ls.editor.compute(lambda: actions.offered(params.range, params.context.only))


async def _resolve(ls: Server, action: types.CodeAction) -> types.CodeAction:
    data = action.data if isinstance(action.data, dict) else {}
    if action.edit:
        return action
    try:
        if not (found := await ls.analysis_of(str(data.get("uri")), reread=True)):
            raise EngramlintError("this note's archive cannot be checked now; see its diagnostics")
        actions = Actions(ls.editor, *found)
        return await ls.editor.compute(lambda: actions.resolve(action, data.get("id")))
    except EngramlintError as error:
        # Not as an error of the request, which some editors pass over in silence.
        ls.editor.show(str(error), types.MessageType.Error)
        action.edit = types.WorkspaceEdit(changes={})
        return action


def _follow_up(ls: Server, *arguments: Any) -> None:
    for follow_up in arguments:
        notes = [note.strip() for note in follow_up["notes"]]
        if place := follow_up.get("select"):
            target = converters.get_converter().structure(place, types.Location)
            if ls.editor.can("window.show_document.support"):
                ls.window_show_document(
                    types.ShowDocumentParams(target.uri, take_focus=True, selection=target.range)
                )
            else:
                name = unquote(target.uri.rpartition("/")[2])
                notes.insert(0, f"now complete the answer, on line {target.range.start.line + 1} of {name}")
        if notes:
            ls.editor.show("; ".join(notes), types.MessageType.Info)
