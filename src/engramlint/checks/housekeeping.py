"""Rules about an engram's size and place, and about what is lost when it is retired."""

from collections.abc import Iterator, Sequence

from engramlint import Context, Domain, Engram, Finding, Rule, Value, locate, norm, set_scope, slug
from engramlint.checks.crystalline_config import config_path, verify_settings
from engramlint.checks.temporal import age
from engramlint.checks.wording import counted, quoted

_ORPHAN_AFTER_DAYS = 14
_LINKED_SHARE = 0.25
_DEFAULT_BUDGET = 2500
_SOURCE_FACTOR = 4
_CHARACTERS_PER_TOKEN = 4
_LEAST_CONTENT_LINES = 3


def _plain_scope(engram: Engram) -> str | None:
    return "" if engram.profile.strict else None


class LostObservation(Rule):
    code = "V010"
    name = "lost-observation"
    summary = "A retired engram holds an observation that no live engram carries on"
    priority = 55

    def check(self, context: Context) -> Iterator[Finding]:
        for engrams in context.domains.values():
            retired = [e for e in engrams if e.is_retired and e.observations and not _is_split(context, e)]
            texts = {norm(observation.text) for engram in retired for observation in engram.observations}
            lost = _not_carried(texts - {""}, [engram for engram in engrams if not engram.is_retired])
            for engram in retired:
                observations = [o for o in engram.observations if norm(o.text) in lost]
                if not observations:
                    continue
                first, *others = observations
                yield self.finding(
                    engram,
                    f"no live engram carries on {quoted(first.text)}"
                    + (f" and {len(others)} more" if others else ""),
                    at=first,
                    hint="copy what still holds to a live engram, or acknowledge that it has expired",
                    related=[locate(engram, other, "also lost") for other in others],
                    scope=set_scope(norm(observation.text) for observation in observations),
                )


def _is_split(context: Context, engram: Engram) -> bool:
    return any(ref.target and ref.link.relation == "split_into" for ref in context.archive.references(engram))


def _not_carried(texts: set[str], live: Sequence[Engram]) -> set[str]:
    """The texts that are no run of words in any body. Each is sought only where its rarest word is."""
    holders: dict[str, list[str]] = {word: [] for text in texts for word in text.split()}
    for engram in live if texts else ():
        body = f" {norm(engram.body)} "
        for word in holders.keys() & body.split():
            holders[word].append(body)
    return {
        text
        for text in texts
        if not any(f" {text} " in body for body in min((holders[word] for word in text.split()), key=len))
    }


class Orphan(Rule):
    code = "V104"
    name = "orphan"
    summary = "An engram has no links in or out, in a domain where links are the habit"
    severity = "notice"
    priority = 30

    def check(self, context: Context) -> Iterator[Finding]:
        archive = context.archive
        for engrams in context.domains.values():
            alone = [e for e in engrams if not (archive.inbound(e) or archive.outbound(e))]
            if len(engrams) - len(alone) < _LINKED_SHARE * len(engrams):
                continue
            for engram in alone:
                exempt = engram.is_retired or engram.type in ("manifest", "schema")
                if not exempt and age(engram, context.today) > _ORPHAN_AFTER_DAYS:
                    yield self.finding(
                        engram,
                        "nothing links to this engram, and it links to nothing",
                        hint="link it with the engrams that it belongs with, or retire it",
                        evidence="unlinked",
                        scope=_plain_scope(engram),
                    )


class OversizedEngram(Rule):
    code = "V105"
    name = "oversized-engram"
    summary = "An engram is longer than its token budget"
    severity = "notice"
    priority = 60

    def check(self, context: Context) -> Iterator[Finding]:
        for domain, engrams in context.domains.items():
            settings = context.shared(verify_settings).get(domain, {})
            general = _budget(context, domain, settings.get("token_budget"), _DEFAULT_BUDGET)
            by_path = settings["token_budgets"].mapping if "token_budgets" in settings else {}
            for engram in engrams:
                usual = general * (_SOURCE_FACTOR if engram.type == "source" else 1)
                budget = _budget(context, domain, by_path.get(engram.path_in_domain), usual)
                # No text has more characters than bytes, so most files need no decoding.
                if engram.is_retired or not 0 < budget < len(engram.content) // _CHARACTERS_PER_TOKEN:
                    continue
                tokens = len(engram.body) // _CHARACTERS_PER_TOKEN
                if tokens > budget:
                    yield self.finding(
                        engram,
                        f"the body has about {tokens:,} tokens, and its budget is {budget:,}",
                        hint="split it into engrams of one topic each",
                        data={"tokens": tokens, "budget": budget},
                        evidence=f"over {budget}",
                        scope=_plain_scope(engram),
                    )


def _budget(context: Context, domain: Domain, value: Value | None, default: int) -> int:
    if value is None or value.data is None:
        return default
    if value.text.isdecimal() and len(value.text) < 20:
        return int(value.text)
    context.note(f"{config_path(domain)}:{value.line}: a token budget is a whole number; the default applies")
    return default


class Stub(Rule):
    code = "V106"
    name = "stub"
    summary = "An engram has fewer than three lines of content"
    severity = "notice"
    priority = 45

    def check(self, context: Context) -> Iterator[Finding]:
        for engram in context.engrams:
            # Headings and observations are content lines that have been counted already.
            if engram.is_retired or len(engram.headings) + len(engram.observations) >= _LEAST_CONTENT_LINES:
                continue
            count = sum(1 for _, line in engram.unfenced_lines if line.strip())
            if count < _LEAST_CONTENT_LINES:
                yield self.finding(
                    engram,
                    f"the body has {counted(count, 'line')} of content",
                    hint="write it out, or merge it into another engram",
                    evidence="stub",
                    scope=_plain_scope(engram),
                )


class MisplacedPermalink(Rule):
    code = "V109"
    name = "misplaced-permalink"
    summary = "A permalink names another folder than the one that holds the file"
    severity = "notice"
    priority = 45

    def check(self, context: Context) -> Iterator[Finding]:
        for engram in context.engrams:
            folder = engram.path_in_domain.rpartition("/")[0]
            written = engram.frontmatter.values.get("permalink")
            if engram.is_retired or not (folder and written and written.text):
                continue
            expected = slug(f"{folder}/", unicode=not engram.profile.strict)
            named, _, leaf = engram.permalink.rpartition("/")
            if named != expected:
                yield self.finding(
                    engram,
                    f"the permalink {quoted(engram.permalink)} does not match the folder {quoted(folder)}",
                    at=written,
                    hint=f"move the file, or change the permalink and its links to `{expected}/{leaf}`",
                    evidence=engram.permalink,
                    scope=f"{engram.permalink}, {engram.path_in_domain}",
                )


RULES: list[type[Rule]] = [LostObservation, Orphan, OversizedEngram, Stub, MisplacedPermalink]
