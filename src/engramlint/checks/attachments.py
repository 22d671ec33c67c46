"""Rules about the files in a domain's `assets` folder. Their paths are relative to the domain."""

import hashlib
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engramlint import (
    Context,
    Domain,
    Engram,
    Finding,
    Link,
    Location,
    Rule,
    Unreadable,
    Value,
    locate,
    set_scope,
)
from engramlint.checks.wording import listed, quoted

_FOLDER = "assets/"
_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf", ".pptx", ".odp", ".docx", ".odt"),
    *(".xlsx", ".ods", ".txt", ".log", ".csv", ".json", ".yaml", ".yml", ".toml", ".xml"),
)
_MAX_BYTES = 10 * 1024 * 1024


class Use(NamedTuple):
    engram: Engram
    path: str
    place: Link | Value

    @property
    def is_claim(self) -> bool:
        return isinstance(self.place, Value)


@dataclass
class Assets:
    files: dict[str, str] = field(default_factory=dict)
    """Each attachment's path in the archive."""
    uses: list[Use] = field(default_factory=list)


def _assets(context: Context) -> dict[Domain, Assets]:
    by_folder = {domain.folder: Assets() for domain in context.archive.domains}
    for path in context.archive.files:
        lowered = path.lower()
        if not lowered.endswith(_SUFFIXES):
            continue
        for folder, assets in by_folder.items():
            inner = path[len(folder) :]
            if path.startswith(folder) and inner.lower().startswith(_FOLDER) and "/." not in inner:
                assets.files[_FOLDER + inner[len(_FOLDER) :]] = path
    for engram in context.archive.engrams:
        by_folder[engram.domain.folder].uses.extend(_uses(engram))
    return {domain: by_folder[domain.folder] for domain in context.archive.domains}


def _uses(engram: Engram) -> Iterator[Use]:
    for link in engram.links:
        if link.kind == "markdown" and link.target.startswith((_FOLDER, f"./{_FOLDER}")):
            yield Use(engram, posixpath.normpath(link.target), link)
    claim = engram.frontmatter.values.get("analyzes")
    if claim and claim.text:
        yield Use(engram, posixpath.normpath(claim.text), claim)


def _by_domain(context: Context) -> Iterator[tuple[Assets, Sequence[Use]]]:
    """Each domain's assets, and their uses by live engrams."""
    for domain in context.domains:
        assets: Assets = context.shared(_assets)[domain]
        yield assets, [use for use in assets.uses if not (use.engram.is_retired or use.engram.is_template)]


def _content(context: Context, path: str) -> bytes | None:
    """None for a file that is too large to be an attachment, or that cannot be read."""
    try:
        return context.archive.read(path, _MAX_BYTES)
    except Unreadable as error:
        context.note(f"{path} does not count as an attachment: {error.message}")
        return None


def _has_settled(context: Context, path: str) -> bool:
    """An attachment that came today gets a day's grace."""
    modified = context.archive.modified(path)
    return modified is not None and modified < context.today and _content(context, path) is not None


class UnanalyzedAttachment(Rule):
    code = "V007"
    name = "unanalyzed-attachment"
    summary = "An attachment is linked, but no engram records what it says"
    severity = "notice"

    def check(self, context: Context) -> Iterator[Finding]:
        for assets, uses in _by_domain(context):
            handled = {use.path for use in uses if use.is_claim}
            for engram, path, place in uses:
                if path in handled or path not in assets.files:
                    continue
                handled.add(path)
                if _has_settled(context, assets.files[path]):
                    yield self.finding(
                        engram,
                        f"no engram analyzes {quoted(path)}",
                        at=place,
                        hint=f"write down what it says in an engram with `analyzes: {path}`",
                        scope=path,
                    )


class ChangedAttachment(Rule):
    code = "V008"
    name = "changed-attachment"
    summary = "An attachment has changed since an engram analyzed it"
    priority = 60

    def check(self, context: Context) -> Iterator[Finding]:
        for assets, uses in _by_domain(context):
            digests: dict[str, str | None] = {}
            for use in uses:
                recorded = use.engram.frontmatter.values.get("analyzed_hash")
                if not (use.is_claim and recorded and recorded.text and use.path in assets.files):
                    continue
                if use.path not in digests:
                    content = _content(context, assets.files[use.path])
                    digests[use.path] = None if content is None else hashlib.sha256(content).hexdigest()
                digest = digests[use.path]
                if digest and digest != recorded.text.lower():
                    yield self.finding(
                        use.engram,
                        f"{quoted(use.path)} has changed since it was analyzed",
                        at=recorded,
                        hint=f"read it again, update the engram, and set `analyzed_hash: {digest}`",
                        data={"sha256": digest},
                        evidence=f"{use.path}, {digest}",
                        scope=use.path if use.engram.profile.strict else None,
                    )


class MissingAttachment(Rule):
    code = "V107"
    name = "missing-attachment"
    summary = "A link into `assets`, or `analyzes`, names no attachment"
    priority = 45

    def check(self, context: Context) -> Iterator[Finding]:
        for assets, uses in _by_domain(context):
            missing: dict[Engram, list[Use]] = {}
            for use in uses:
                if use.path not in assets.files:
                    missing.setdefault(use.engram, []).append(use)
            for engram, (first, *others) in missing.items():
                paths = [use.path for use in (first, *others)]
                is_there = (
                    context.archive.exists(engram.domain.folder + first.path)
                    if first.path.startswith(_FOLDER)
                    else False
                )
                yield self.finding(
                    engram,
                    f"there is no attachment {listed(paths)}",
                    at=first.place,
                    hint="the file is there, but is ignored or not of a type that Crystalline attaches"
                    if is_there
                    else "add the file, or correct or remove the reference",
                    related=[locate(engram, use.place, "also missing") for use in others],
                    scope=set_scope(paths),
                )


class UnusedAttachment(Rule):
    code = "V108"
    name = "unused-attachment"
    summary = "No engram links or analyzes an attachment"
    severity = "notice"
    priority = 55
    acknowledgeable = False

    def check(self, context: Context) -> Iterator[Finding]:
        for assets, _ in _by_domain(context):
            used = {use.path for use in assets.uses}
            for name, path in assets.files.items():
                if name not in used and _has_settled(context, path):
                    yield self.finding(
                        Location(path),
                        "no engram links or analyzes this attachment",
                        hint=f"link it as `{name}`, or delete it",
                        evidence="",
                    )


RULES: list[type[Rule]] = [UnanalyzedAttachment, ChangedAttachment, MissingAttachment, UnusedAttachment]
