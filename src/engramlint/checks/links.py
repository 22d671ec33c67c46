"""Rules about links that lead nowhere."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache

from engramlint import Context, Domain, Engram, Finding, Reference, Rule, fold, set_scope
from engramlint.checks.suggestions import Suggester, Suggestion
from engramlint.checks.wording import quoted

_SAFE_TO_MEND_FROM = 0.9


class BrokenLink(Rule):
    code = "V102"
    name = "broken-link"
    summary = "A link names a note that does not exist"
    per_note = True

    def check(self, context: Context) -> Iterator[Finding]:
        self._archive = context.archive
        candidates: dict[Domain, list[Engram]] = {domain: [] for domain in context.archive.domains}
        for engram in context.archive.engrams:
            if not engram.is_template:
                candidates[engram.domain].append(engram)
        self._suggesters = {domain: Suggester(engrams) for domain, engrams in candidates.items()}
        for engram in context.engrams:
            if engram.is_retired:
                continue
            broken = [ref for ref in context.archive.references(engram) if ref.state == "missing-note"]
            shared_scope = set_scope(map(_name_in_domain, broken)) if engram.profile.strict else None
            for reference in broken:
                yield self._finding(engram, reference, shared_scope)

    def _finding(self, engram: Engram, reference: Reference, scope: str | None) -> Finding:
        link = reference.link
        domain = self._archive.domain(reference.prefix) if reference.prefix else engram.domain
        suggestion, mechanical = self._suggestion(reference, domain or engram.domain)
        written = link.target if link.kind == "markdown" or reference.prefix else reference.name
        if link.kind == "markdown":
            message = f"{quoted(written)} does not exist"
        elif domain is None:
            message = f"no note is called {quoted(written)}, and no domain {quoted(reference.prefix)}"
        else:
            message = f"no note is called {quoted(written)}"
        return self.finding(
            engram,
            message,
            at=link,
            hint=_advice(reference, suggestion),
            data={
                "target": reference.name,
                "suggestion": suggestion and suggestion.engram.path,
                "match": suggestion and suggestion.match,
            },
            evidence=written,
            scope=scope,
            cause=fold(reference.name if link.kind == "markdown" else f"{engram.domain.name}:{written}"),
            mechanical=mechanical and domain is not None,
        )

    def _suggestion(self, reference: Reference, domain: Domain) -> tuple[Suggestion | None, bool]:
        """And whether it needs no judgment."""
        if reference.link.kind == "number":
            return None, False
        suggester = self._suggesters[domain]
        suggestion = suggester.suggest(reference.name)
        if suggestion and suggestion.engram is reference.source:
            suggestion = None
        if not reference.source.profile.strict:
            return suggestion, bool(suggestion and suggestion.match == "moved")
        close = suggester.by_title_or_permalink(_name_in_domain(reference), _SAFE_TO_MEND_FROM)
        if close and not (suggestion and suggestion.match == "moved"):
            suggestion = Suggestion(close, "similar")
        return suggestion, close is not None


def _name_in_domain(reference: Reference) -> str:
    is_path = reference.link.kind == "markdown"
    return reference.name.removeprefix(reference.source.domain.folder) if is_path else reference.name


def _advice(reference: Reference, suggestion: Suggestion | None) -> str:
    if suggestion is None:
        return "write the note, or correct or remove the link"
    path = suggestion.engram.path
    if reference.link.kind == "markdown":
        path = _seen_from(reference.source.path.rpartition("/")[0], path)
    if suggestion.match == "moved":
        return f"a note of that name is at `{path}`"
    return f"did you mean `{path}` ({suggestion.engram.title[:80]})?"


@lru_cache(maxsize=1024)
def _seen_from(folder: str, path: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")


RULES: list[type[Rule]] = [BrokenLink]
