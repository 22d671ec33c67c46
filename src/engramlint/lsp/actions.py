"""Code actions. The editor makes the edits, so they can be undone; the server writes no note."""

from collections.abc import Iterator, Sequence

from lsprotocol import types

from engramlint.answers.change import Change
from engramlint.answers.draft import Refusal, lines_with_ends
from engramlint.engine.findings import Finding, Location
from engramlint.errors import EngramlintError
from engramlint.lsp.analysis import Analysis
from engramlint.lsp.diagnostics import diagnostic
from engramlint.lsp.editor import Editor
from engramlint.lsp.plans import Plan, fix_all, plans_for
from engramlint.lsp.positions import range_of, text_edits
from engramlint.terminal import printable

QUICK_FIX, FIX_ALL = "quickfix", "source.fixAll.engramlint"
FOLLOW_UP = "engramlint.followUp"
"""The command that an editor sends back once it has made an action's edit."""
# A selection may hold thousands of findings, and no menu can.
_MAX_FINDINGS = 20


def sides_on(analysis: Analysis, path: str, span: types.Range) -> list[tuple[Finding, Location]]:
    """By line: the cursor need not be on the very words."""
    first, last = span.start.line + 1, span.end.line + 1
    if last > first and not span.end.character:
        last -= 1
    return [
        side for side in analysis.sides.get(path, ()) if side[1].line <= last and side[1].end_line >= first
    ]


class Actions:
    def __init__(self, editor: Editor, analysis: Analysis, path: str) -> None:
        self._editor = editor
        self._analysis = analysis
        self._root = analysis.archive.root
        self._path = path

    def offered(self, span: types.Range, only: Sequence[str] | None) -> list[types.CodeAction]:
        """Planning an edit checks the archive again, so it waits for `resolve` where the editor allows."""
        actions = []
        for action, plan in self._candidates(span, only):
            try:
                actions.append(action if self._editor.resolves_edits else self._with_edit(action, plan))
            except EngramlintError:
                continue
        return actions

    def resolve(self, action: types.CodeAction, finding_id: str | None) -> types.CodeAction:
        findings = [finding for finding in self._analysis.report if finding.id == finding_id]
        plans = [plan for finding in findings for plan in plans_for(self._analysis, finding)]
        for plan in plans if finding_id else [fix_all(self._analysis, self._path)]:
            if printable(plan.title) == action.title:
                return self._with_edit(action, plan, may_be_empty=not finding_id)
        raise Refusal("the notes have changed since this action was offered; ask for the actions again")

    def _candidates(
        self, span: types.Range, only: Sequence[str] | None
    ) -> Iterator[tuple[types.CodeAction, Plan]]:
        def is_wanted(kind: str) -> bool:
            return not only or any(f"{kind}.".startswith(f"{asked}.") for asked in only)

        uri_of, codec = self._editor.documents.uri_of, self._editor.codec
        uri = uri_of(self._root / self._path)
        places = {
            finding.id: (finding, place) for finding, place in sides_on(self._analysis, self._path, span)
        }
        has_safe_fix = False
        for finding, place in list(places.values())[:_MAX_FINDINGS] if is_wanted(QUICK_FIX) else ():
            for plan in plans_for(self._analysis, finding):
                has_safe_fix |= plan.is_safe_fix
                action = types.CodeAction(
                    printable(plan.title),
                    QUICK_FIX,
                    diagnostics=[diagnostic(finding, place, self._root, uri_of, codec)],
                    is_preferred=plan.is_safe_fix,
                    data={"uri": uri, "id": finding.id},
                )
                yield action, plan
        if is_wanted(FIX_ALL) and (has_safe_fix or (only and self._path in self._analysis.sides)):
            plan = fix_all(self._analysis, self._path)
            yield types.CodeAction(plan.title, FIX_ALL, data={"uri": uri}), plan

    def _with_edit(
        self, action: types.CodeAction, plan: Plan, may_be_empty: bool = False
    ) -> types.CodeAction:
        change = plan.make()
        if not (change or may_be_empty):
            raise Refusal("; ".join(change.notes) or "nothing to change: the notes already say so")
        action.edit = self._edit(change)
        stand_in = self._place_of(plan.stand_in, change) if plan.stand_in else None
        if change and (stand_in or change.notes):
            follow_up = {"notes": change.notes, "select": stand_in}
            action.command = types.Command(action.title, command=FOLLOW_UP, arguments=[follow_up])
        return action

    def _edit(self, change: Change) -> types.WorkspaceEdit:
        edits = {}
        for draft in change.edited:
            document = self._analysis.documents.get(draft.path)
            name = (
                self._editor.documents.uri_of(self._root / draft.path),
                document.version if document else None,
            )
            edits[name] = text_edits(draft.original_text, draft.text, self._editor.codec)
        if not self._editor.can("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes={uri: texts for (uri, _), texts in edits.items()})
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(uri, version), texts)
                for (uri, version), texts in edits.items()
            ]
        )

    def _place_of(self, text: str, change: Change) -> types.Location | None:
        """Where the change first writes this text."""
        for draft in change.edited:
            old_lines = set(lines_with_ends(draft.original_text))
            for number, line in enumerate(lines_with_ends(draft.text), 1):
                if line not in old_lines and (column := line.find(text) + 1):
                    place = Location(draft.path, number, column, number, column + len(text), source=(line,))
                    uri = self._editor.documents.uri_of(self._root / draft.path)
                    return types.Location(uri, range_of(place, self._editor.codec))
        return None
