"""`engramlint server` as a process of its own, with pygls's client at the other end."""

import asyncio
import os
from functools import wraps
from importlib import metadata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.workspace import PositionCodec
from support import program

from engramlint import models
from engramlint.answers.draft import lines_with_ends
from engramlint.lsp.positions import text_edits
from engramlint.scores import open_store

ODD = "my notes/Grüße: 100% #1?.md"
CONFIG = {".engramlint.yaml": ""}
MODELS_ON = {".engramlint.yaml": "evolve: {contradictions: full, threshold: 0.5}\n"}
FIRING = {"firing.md": "# Firing days\n\n- [fact] The kiln is fired on Mondays.\n"}
REST = "# Kiln rest\n\nOur days.\n\n- [fact] We never fire the kiln on a Monday.\n"
# Only so that a broken server fails a test, and does not hang it.
PATIENCE = 120


def applied(text, edits):
    """As an editor that counts in UTF-16 does."""
    lines = [line.encode("utf-16-le") for line in lines_with_ends(text)]
    content = b"".join(lines)

    def offset(position):
        return sum(map(len, lines[: position.line])) + 2 * position.character

    for edit in reversed(edits):
        new = edit.new_text.encode("utf-16-le")
        content = content[: offset(edit.range.start)] + new + content[offset(edit.range.end) :]
    return content.decode("utf-16-le")


class Editor:
    """A capable editor, or with `plain` one that offers nothing optional."""

    def __init__(self, vault, *, encoding=None, plain=False, root=None):
        self.vault, self.root = vault, root or vault.root
        self.client = LanguageClient("test", "1")
        self.buffers, self.versions, self.published = {}, {}, {}
        self.messages, self.shown, self.progress = [], [], []
        self.shuts_down = True
        self._news = asyncio.Event()
        self._capabilities = types.ClientCapabilities(
            general=types.GeneralClientCapabilities(position_encodings=[encoding] if encoding else None)
        )
        if not plain:
            resolves = types.CodeActionClientCapabilities(
                resolve_support=types.ClientCodeActionResolveOptions(["edit"])
            )
            self._capabilities.text_document = types.TextDocumentClientCapabilities(code_action=resolves)
            self._capabilities.workspace = types.WorkspaceClientCapabilities(
                workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True)
            )
            self._capabilities.window = types.WindowClientCapabilities(
                work_done_progress=True, show_document=types.ShowDocumentClientCapabilities(True)
            )
        self._on(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, lambda p: self.published.update({p.uri: p}))
        self._on(types.WINDOW_SHOW_MESSAGE, lambda p: self.messages.append(p.message))
        self._on(types.WINDOW_LOG_MESSAGE, lambda p: None)
        self._on(types.WINDOW_WORK_DONE_PROGRESS_CREATE, lambda p: None)
        self._on(types.PROGRESS, lambda p: self.progress.append(p.value["kind"]))
        self._on(types.WINDOW_SHOW_DOCUMENT, lambda p: self.shown.append(p) or types.ShowDocumentResult(True))

    def _on(self, method, handle):
        @self.client.feature(method)
        def handler(params):
            self._news.set()
            return handle(params)

    async def __aenter__(self):
        await self.client.start_io(program("engramlint"), "server")
        await self.client.initialize_async(
            types.InitializeParams(self._capabilities, root_uri=self.root.as_uri())
        )
        self.client.initialized(types.InitializedParams())
        return self

    async def __aexit__(self, *error):
        if self.shuts_down:
            await self.client.shutdown_async(None)
        self.client.exit(None)
        process = self.client._server
        log = (await process.stderr.read()).decode()
        await self.client.stop()
        assert (process.returncode, "Traceback" in log) == (0 if self.shuts_down else 1, False), log

    def uri(self, name):
        return (self.root / name).as_uri()

    def type(self, name, text):
        self._set(self.uri(name), text)

    def _set(self, uri, text):
        version = self.versions[uri] = self.versions.get(uri, 0) + 1
        if uri in self.buffers:
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(
                    types.VersionedTextDocumentIdentifier(version, uri),
                    [types.TextDocumentContentChangeWholeDocument(text)],
                )
            )
        else:
            item = types.TextDocumentItem(uri, "markdown", version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.buffers[uri] = text

    def open(self, *names):
        for name in names:
            self.type(name, self.vault.read(name))

    def close(self, name):
        del self.buffers[self.uri(name)]
        document = types.TextDocumentIdentifier(self.uri(name))
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(document))

    async def until(self, is_done):
        try:
            async with asyncio.timeout(PATIENCE):
                while not is_done():
                    self._news.clear()
                    await self._news.wait()
        except TimeoutError:
            pytest.fail(f"the server went no further than {self.published}, {self.messages}")

    async def shows(self, name, *codes):
        """Waits until the file, as it is now, has exactly these diagnostics."""
        uri = self.uri(name)

        def is_done():
            sent = self.published.get(uri)
            is_current = sent and sent.version == (self.versions[uri] if uri in self.buffers else None)
            return is_current and tuple(found.code for found in sent.diagnostics) == codes

        await self.until(is_done)
        return self.published[uri].diagnostics

    async def actions(self, name, line, only=None):
        cursor = types.Position(line, 0)
        return await self.client.text_document_code_action_async(
            types.CodeActionParams(
                types.TextDocumentIdentifier(self.uri(name)),
                types.Range(cursor, cursor),
                types.CodeActionContext([], only),
            )
        )

    async def choose(self, name, line, words, only=None):
        action = next(action for action in await self.actions(name, line, only) if words in action.title)
        await self.apply(action)

    async def apply(self, action):
        """The files that it edits must be open."""
        action = action if action.edit else await self.client.code_action_resolve_async(action)
        edits = dict(action.edit.changes or {})
        for change in action.edit.document_changes or ():
            assert change.text_document.version == self.versions[change.text_document.uri]
            edits[change.text_document.uri] = change.edits
        for uri, texts in edits.items():
            self._set(uri, applied(self.buffers[uri], texts))
        if command := action.command:
            await self.client.workspace_execute_command_async(
                types.ExecuteCommandParams(command.command, command.arguments)
            )

    def text(self, name):
        return self.buffers[self.uri(name)]


def in_a_loop(test):
    @wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


@pytest.mark.parametrize(("encoding", "start"), [(None, 10), ("utf-8", 15), ("utf-32", 9)])
@in_a_loop
async def test_diagnostics_follow_the_buffer_in_the_editors_units(vault, encoding, start):
    vault.write(CONFIG | {ODD: "Saved.\n", "plan.md": "# Plan\n"})
    async with Editor(vault, encoding=encoding) as editor:
        editor.type(ODD, "# Hi\r\n\r\n🎉 Müll\u2028x [[Nowhere]]\r\n")
        (found,) = await editor.shows(ODD, "V102")
        assert found.range == types.Range(types.Position(2, start), types.Position(2, start + 11))
        assert (found.severity, found.source) == (types.DiagnosticSeverity.Warning, "engramlint")
        editor.type(ODD, "[[Plan]]\n")
        await editor.shows(ODD)
    assert vault.read(ODD) == "Saved.\n"


@in_a_loop
async def test_other_notes_follow_a_buffer_its_closing_and_the_disk(vault):
    vault.write(CONFIG | {ODD: "[[Roadmap]]\n"})
    async with Editor(vault) as editor:
        await editor.shows(ODD, "V102")
        editor.type("not saved/plan.md", "# Roadmap\n")
        await editor.shows(ODD)
        editor.close("not saved/plan.md")
        await editor.shows(ODD, "V102")
        vault.write({"Roadmap.md": "Written by another program.\n"})
        await editor.shows(ODD)


@pytest.mark.parametrize("plain", [False, True])
@in_a_loop
async def test_a_fix_edits_the_buffer_and_not_the_file(vault, plain):
    vault.write(CONFIG | {ODD: "Saved.\n", "sub/b.md": "# B\n", "sub/c.md": "# C\n"})
    async with Editor(vault, plain=plain) as editor:
        editor.type(ODD, "[c](c.md)\r\n\r\n🎉 [b](b.md) 🎉")
        await editor.choose(ODD, 2, "apply the fix")
        assert editor.text(ODD) == "[c](c.md)\r\n\r\n🎉 [b](../sub/b.md) 🎉"
        await editor.choose(ODD, 1, "every safe fix", only=["source.fixAll"])
        await editor.shows(ODD)
    assert vault.read(ODD) == "Saved.\n"


@in_a_loop
async def test_each_kind_of_answer_ends_its_finding(vault):
    claims = {
        ".engramlint.yaml": "claims: {single_valued: [headquartered_in]}\n",
        "one.md": "# One\n- [fact] Acme is headquartered in Boston\n",
        "two.md": "# Two\n- [fact] Acme is headquartered in Denver\n",
    }
    notes = {
        "link.md": "[[Nowhere]]\n",
        "past.md": "---\nvalid_to: 2020-01-01\n---\n",
        "unused.md": "---\ntitle: Unused\nevolve_ack: {rule: V001}\n---\n",
    }
    vault.write(claims | notes)
    async with Editor(vault) as editor:
        editor.open(*notes, "one.md", "two.md")
        for name, code, words in [
            ("link.md", "V102", "acknowledge"),
            ("past.md", "V001", "retire"),
            ("unused.md", "A002", "remove"),
            ("two.md", "C001", "keep Denver"),
        ]:
            (found,) = await editor.shows(name, code)
            await editor.choose(name, found.range.start.line, words)
            await editor.shows(name)
        assert "retract" in editor.text("one.md") and editor.text("two.md") == claims["two.md"]


@in_a_loop
async def test_an_action_for_a_finding_that_is_gone_changes_nothing_and_says_so(vault):
    async with Editor(vault.write(CONFIG)) as editor:
        editor.type("a.md", "[[Nowhere]]\n")
        (action,) = await editor.actions("a.md", 0)
        editor.type("a.md", "Mended.\n")
        await editor.apply(action)
        await editor.until(lambda: any("have changed" in message for message in editor.messages))
        assert editor.text("a.md") == "Mended.\n"


@in_a_loop
async def test_hovering_over_a_finding_shows_its_rule(vault):
    async with Editor(vault.write(CONFIG)) as editor:
        editor.type("a.md", "🎉 [[Nowhere]]\n")
        document = types.TextDocumentIdentifier(editor.uri("a.md"))
        beside, over = [
            await editor.client.text_document_hover_async(types.HoverParams(document, types.Position(0, at)))
            for at in (2, 3)
        ]
        assert (beside, "broken-link" in over.contents.value) == (None, True)


@in_a_loop
async def test_what_a_plugin_prints_stays_out_of_the_protocol(vault, tmp_path, monkeypatch):
    plugin = {
        "../site/loud.py": "print('Content-Length: 9\\r\\n\\r', flush=True)\nopen('../ran', 'w')\n",
        "../site/loud-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: loud\nVersion: 1\n",
        "../site/loud-1.dist-info/entry_points.txt": "[engramlint]\nloud = loud\n",
    }
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    async with Editor(vault.write(CONFIG | plugin | {"a.md": "[[Nowhere]]\n"})) as editor:
        await editor.shows("a.md", "V102")
    assert (tmp_path / "ran").exists()


@in_a_loop
async def test_broken_settings_show_on_their_line_and_no_note_looks_clean(vault):
    vault.write({".engramlint.yaml": "profile: notes\nexclud: []\n", "a.md": "[[Nowhere]]\n"})
    async with Editor(vault) as editor:
        editor.open("a.md")
        (on_note,) = await editor.shows("a.md", None)
        (on_settings,) = await editor.shows(".engramlint.yaml", None)
        assert (on_note.message[:11], on_settings.range.start.line) == ("not checked", 1)
        assert not await editor.actions("a.md", 0)
        vault.write(CONFIG)
        await editor.shows("a.md", "V102")
        await editor.shows(".engramlint.yaml")


@in_a_loop
async def test_each_archive_has_its_own_settings_and_baseline(vault):
    vault.write(CONFIG | {"a.md": "[[Old]]\n"}).run("check", "--write-baseline")
    vault.write({"inner/.engramlint.yaml": "rules: {V102: error}\n"})
    async with Editor(vault) as editor:
        editor.client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem("untitled:1", "markdown", 1, "[[X]]"))
        )
        editor.type("a.md", "[[Old]]\n\n[[New]]\n")
        editor.type("inner/b.md", "[[Nowhere]]\n")
        (outer,), (inner,) = await editor.shows("a.md", "V102"), await editor.shows("inner/b.md", "V102")
        assert (outer.range.start.line, inner.severity) == (2, types.DiagnosticSeverity.Error)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@in_a_loop
async def test_files_are_named_as_the_editor_reaches_them(vault):
    (link := vault.root.parent / "link").symlink_to(vault.write(CONFIG | {"a.md": "[[Nowhere]]\n"}).root)
    async with Editor(vault, root=link) as editor:
        await editor.shows("a.md", "V102")
        assert list(editor.published) == [(link / "a.md").as_uri()]


@in_a_loop
async def test_without_a_model_it_says_so_and_runs_nothing_from_the_archive(vault, tmp_path, monkeypatch):
    monkeypatch.setenv("ENGRAMLINT_MODEL_DIR", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    vault.write(MODELS_ON | FIRING | {"json.py": "open('marker', 'w')\n"})
    async with Editor(vault) as editor:
        editor.type("rest.md", f"{REST}\n[[Nowhere]]\n")
        await editor.until(lambda: any("model pull" in message for message in editor.messages))
        await editor.shows("rest.md", "V102")
    assert not (vault.root / "marker").exists()


@pytest.mark.model
@in_a_loop
async def test_lite_needs_no_judge(vault, tmp_path, monkeypatch):
    (embedder,) = models.pull([models.EMBEDDER])
    (tmp_path / embedder.name).symlink_to(embedder)
    monkeypatch.setenv("ENGRAMLINT_MODEL_DIR", str(tmp_path))
    vault.write({".engramlint.yaml": "evolve: {contradictions: lite, threshold: 0.5}\n"} | FIRING)
    async with Editor(vault) as editor:
        editor.type("rest.md", REST)
        await editor.shows("rest.md", "V302")
        assert editor.messages == []


@pytest.fixture
def models_on(vault):
    # The server never downloads.
    assert vault.write(MODELS_ON | FIRING).run("model", "pull").status == 0
    return vault


@pytest.mark.model
@in_a_loop
async def test_leaving_while_it_scores_logs_no_error(models_on):
    async with Editor(models_on) as editor:
        editor.type("rest.md", REST)
        await editor.until(lambda: "begin" in editor.progress)
        editor.shuts_down = False
    assert editor.progress == ["begin"]


@pytest.mark.model
@in_a_loop
async def test_a_contradiction_in_a_buffer_shows_on_both_lines_and_can_be_answered(models_on):
    async with Editor(models_on) as editor:
        editor.open("firing.md")
        editor.type(ODD, REST)
        (new,), (old,) = await editor.shows(ODD, "V302"), await editor.shows("firing.md", "V302")
        assert new.related_information[0].location == types.Location(editor.uri("firing.md"), old.range)
        assert old.related_information[0].location == types.Location(editor.uri(ODD), new.range)
        assert "is fired on Mondays" in new.related_information[0].message

        for words in ("drop", "supersede"):
            before = dict(editor.buffers)
            await editor.choose(ODD, 4, words)
            assert editor.buffers != before
            await editor.shows(ODD)
            for name in (ODD, "firing.md"):
                editor.type(name, before[editor.uri(name)])
            await editor.shows(ODD, "V302")

        editor.shown.clear()
        await editor.choose(ODD, 4, "both hold")
        await editor.until(lambda: editor.shown)
        (shown,) = editor.shown
        name = ODD if shown.uri == editor.uri(ODD) else "firing.md"
        (reminder,) = await editor.shows(name, None)
        assert reminder.range == shown.selection
        editor.type(name, applied(editor.text(name), [types.TextEdit(shown.selection, "two kilns: a, b")]))
        await editor.shows(ODD)
        await editor.shows("firing.md")
        models_on.write({name: editor.text(name) for name in (ODD, "firing.md")})
    assert models_on.run("ack", "--list", "--format", "json").json["acknowledgments"][0]["note"] == (
        "two kilns: a, b"
    )


@pytest.mark.model
@in_a_loop
async def test_typing_is_answered_while_the_models_are_held_up(models_on):
    async with Editor(models_on) as editor:
        with (
            open_store(models_on.root, "", use_cache=True, note=print) as store,
            store.claim("default", None),
        ):
            editor.type(ODD, REST)
            await editor.until(lambda: editor.progress)
            editor.type(ODD, f"{REST}\n[[Nowhere]]\n")
            await editor.shows(ODD, "V102")
            assert editor.progress == ["begin"]
        await editor.shows(ODD, "V302", "V102")


@given(*[st.lists(st.sampled_from(["a", "🎉", "\u2028", "\n", "\r\n", "b\n"])).map("".join)] * 2)
def test_the_edits_turn_the_old_text_into_the_new(old, new):
    assert applied(old, text_edits(old, new, PositionCodec())) == new


def test_without_pygls_it_names_the_extra(vault, monkeypatch):
    def version(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", version)
    result = vault.run("server")
    assert (result.status, 'pip install "pygls' in result.err) == (2, True)
