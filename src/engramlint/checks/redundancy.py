"""Rules about the same thing being there twice."""

from collections import Counter
from collections.abc import Iterator, Sequence

from engramlint import (
    Context,
    Domain,
    Engram,
    Finding,
    Location,
    Rule,
    leader,
    locate,
    manifest_section,
    norm,
    set_scope,
)
from engramlint.checks.minhash import MAX_BUCKET, MAX_PAIRS, near_copies
from engramlint.checks.similarity import variant_groups
from engramlint.checks.wording import counted, listed, quoted


def _live(engrams: Sequence[Engram]) -> list[Engram]:
    return [engram for engram in engrams if not (engram.is_retired or engram.is_history)]


def _known_copies(context: Context) -> dict[Domain, tuple[list[list[Engram]], bool]]:
    """Filled by `_copies`, a domain at a time, since the search is costly."""
    return {}


def _copies(context: Context, domain: Domain) -> list[list[Engram]]:
    known: dict[Domain, tuple[list[list[Engram]], bool]] = context.shared(_known_copies)
    if domain not in known:
        engrams = _live(context.domains[domain])
        found = near_copies([engram.body for engram in engrams])
        known[domain] = (
            [[engrams[index] for index in sorted(group)] for group in found.groups],
            found.is_complete,
        )
    groups, is_complete = known[domain]
    if not is_complete:
        context.is_complete = False
        context.note(
            f"the search for near copies in {domain.name} left out groups of over {MAX_BUCKET} similar "
            f"engrams, or stopped at {MAX_PAIRS:,} pairs"
        )
    return groups


class NearDuplicate(Rule):
    code = "V201"
    name = "near-duplicate"
    summary = "Engrams have nearly the same body"
    priority = 80

    def check(self, context: Context) -> Iterator[Finding]:
        for domain in context.domains:
            for group in _copies(context, domain):
                first = leader(*group)
                others = [engram for engram in group if engram is not first]
                yield self.finding(
                    first,
                    f"the body is nearly the same as that of {listed(other.path for other in others)}",
                    hint="merge them into one engram, and let it supersede the rest",
                    related=[locate(other, message="a near copy") for other in others],
                    data={"members": [engram.path for engram in group]},
                    evidence=set_scope(engram.title for engram in group),
                    scope=set_scope(engram.address for engram in group),
                )


class SimilarTitles(Rule):
    code = "V202"
    name = "similar-titles"
    summary = "Titles differ only in punctuation, spacing or a plural"
    priority = 55

    def check(self, context: Context) -> Iterator[Finding]:
        for domain, engrams in context.domains.items():
            groups = _by_similar_title(_live(engrams))
            copies = _copies(context, domain) if groups else []
            cluster_of = {engram: number for number, cluster in enumerate(copies) for engram in cluster}
            for group in groups:
                if group[0] in cluster_of and len({cluster_of.get(engram) for engram in group}) == 1:
                    continue
                first = leader(*group)
                others = [engram for engram in group if engram is not first]
                yield self.finding(
                    first,
                    f"{quoted(first.title)} is much like the title of {listed(o.path for o in others)}",
                    hint="merge the engrams, or give each a title that says how it differs",
                    related=[locate(other, message="a similar title") for other in others],
                    scope=set_scope(engram.title for engram in group),
                )


def _by_similar_title(engrams: Sequence[Engram]) -> list[list[Engram]]:
    by_title: dict[str, list[Engram]] = {}
    for engram in engrams:
        by_title.setdefault(norm(engram.title), []).append(engram)
    by_title.pop("", None)
    groups = [[e for title in titles for e in by_title.pop(title)] for titles in variant_groups(by_title)]
    return groups + [group for group in by_title.values() if len(group) > 1]


class TagVariants(Rule):
    code = "V203"
    name = "tag-variants"
    summary = "A tag is spelt in several ways"
    severity = "notice"
    priority = 30
    acknowledgeable = False

    def check(self, context: Context) -> Iterator[Finding]:
        for domain, engrams in context.domains.items():
            manifest = context.archive.engram(f"{domain.folder}MANIFEST.md")
            aliases = _tag_aliases(manifest) if manifest else {}
            uses: Counter[str] = Counter()
            first_use: dict[str, tuple[Engram, str]] = {}
            for engram in engrams:
                for written in (*engram.tags, *(tag for line in engram.observations for tag in line.tags)):
                    lowered = written.lower()
                    tag = aliases.get(lowered, lowered)
                    uses[tag] += 1
                    if tag not in first_use:
                        first_use[tag] = engram, written
            for group in variant_groups(uses):
                winner, *rest = sorted(group, key=lambda tag: (-uses[tag], tag))
                if not domain.profile.strict and _may_be_acronyms(group):
                    continue
                places = [_place_of_tag(*first_use[tag]) for tag in rest]
                advice = f", or add `- {rest[0]} -> {winner}` under `## Tag Aliases`" if manifest else ""
                yield self.finding(
                    locate(manifest) if manifest else places.pop(0),
                    f"the tag {quoted(winner)} ({counted(uses[winner], 'use')}) is also spelt {listed(rest)}",
                    hint=f"write {quoted(winner)} everywhere{advice}",
                    related=places,
                    data={"tag": winner, "variants": rest},
                    evidence=set_scope(group),
                )


def _may_be_acronyms(tags: list[str]) -> bool:
    """`http` and `https`, or `io` and `ios`: the stem has no vowel, or is too short to tell."""
    short = min(tags, key=len)
    is_word = len(short) > 2 and not set(short).isdisjoint("aeiouyäöü")
    return f"{short}s" in tags and not is_word


def _tag_aliases(manifest: Engram) -> dict[str, str]:
    aliases: dict[str, str] = {}
    for bullet in manifest_section(manifest, "Tag Aliases"):
        alias, _, tag = (part.strip() for part in bullet.lower().partition("->"))
        if alias and tag:
            aliases.setdefault(alias, tag)
    return aliases


def _place_of_tag(engram: Engram, tag: str) -> Location:
    values = (
        value
        for key, value in engram.frontmatter.values.items()
        if key.lower() in engram.profile.keys["tags"]
    )
    observations = (line for line in engram.observations if tag in line.tags)
    place = next(values, None) if tag in engram.tags else next(observations)
    return locate(engram, place, f"spelt {quoted(tag)} here")


RULES: list[type[Rule]] = [NearDuplicate, SimilarTitles, TagVariants]
