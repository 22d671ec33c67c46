"""Rules about two engrams that answer to one name."""

from collections.abc import Callable, Iterator, Sequence

from engramlint import Context, Engram, Finding, Rule, fold, locate
from engramlint.checks.crystalline_config import VerifyRule
from engramlint.checks.suggestions import FOLDER_PAGES, stem
from engramlint.checks.wording import quoted


def _namesakes(engrams: Sequence[Engram], name_of: Callable[[Engram], str]) -> Iterator[list[Engram]]:
    grouped: dict[str, list[Engram]] = {}
    for engram in engrams:
        grouped.setdefault(name_of(engram), []).append(engram)
    return (group for name, group in grouped.items() if name and len(group) > 1)


class RepeatedPermalink(VerifyRule):
    code = "L002"
    name = "repeated-permalink"
    summary = "Two engrams of a domain have the same permalink"
    severity = "error"
    priority = 80

    def faults(self, context: Context) -> Iterator[Finding]:
        for domain, engrams in context.domains.items():
            for group in _namesakes(engrams, lambda engram: engram.permalink):
                # Elsewhere, a permalink that nobody wrote is no address: `C.md` and `C++.md` may both exist.
                if not (domain.profile.strict or any(e.writes_permalink for e in group)):
                    continue
                first, *others = group
                for engram in others:
                    yield self.finding(
                        engram,
                        f"the permalink {quoted(engram.permalink)} also belongs to `{first.path}`",
                        at=engram.frontmatter.values.get("permalink"),
                        hint="give each engram its own, since a link to it reaches only one of them",
                        related=[
                            locate(first, first.frontmatter.values.get("permalink"), "the same permalink")
                        ],
                        evidence=engram.permalink,
                        cause=engram.address,
                    )


class RepeatedTitle(VerifyRule):
    code = "L003"
    name = "repeated-title"
    summary = "Two engrams of a domain have the same title"
    priority = 55

    def faults(self, context: Context) -> Iterator[Finding]:
        for domain, engrams in context.domains.items():
            if domain.profile.strict:
                titled = [engram for engram in engrams if engram.writes_title]
                groups = list(_namesakes(titled, lambda engram: engram.title.lower()))
            else:
                in_use = [engram for engram in engrams if not (engram.is_retired or engram.is_history)]
                namesakes = _namesakes(in_use, lambda engram: fold(engram.title))
                groups = [confused for group in namesakes for confused in _confusable(context, group)]
            for first, *others in groups:
                for engram in others:
                    yield self.finding(
                        engram,
                        f"the title {quoted(engram.title)} also belongs to `{first.path}`",
                        hint="retitle or merge them, since a link by title reaches only one",
                        related=[locate(first, message="the same title")],
                        evidence=fold(engram.title),
                        cause=first.path,
                    )


def _confusable(context: Context, group: list[Engram]) -> list[list[Engram]]:
    """Notes are told apart by their files. A shared title matters where a link relies on it, or where
    two notes of one folder declare it."""
    title = fold(group[0].title)
    for engram in group:
        if stem(engram.path) != title and any(
            edge.link.kind == "wiki" and fold(edge.name) == title for edge in context.archive.inbound(engram)
        ):
            return [group]
    declared = [e for e in group if e.writes_title and stem(e.path) not in FOLDER_PAGES]
    return list(_namesakes(declared, lambda engram: f"/{engram.path}".rpartition("/")[0] + "/"))


RULES: list[type[Rule]] = [RepeatedPermalink, RepeatedTitle]
