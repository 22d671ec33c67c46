"""Reading a whole archive: from the cache, or from another state of it, where possible."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from engramlint.archive.archive import Archive
from engramlint.archive.engram import Domain, Engram
from engramlint.archive.layout import Layout, Survey
from engramlint.archive.limits import Unreadable
from engramlint.archive.parse import parse, unreadable
from engramlint.archive.parse_cache import Keys, ParseCache, StoredEngram
from engramlint.archive.sources import Overlay, Source
from engramlint.archive.workers import Job, parse_all


def load_archive(
    source: Source, layout: Layout, *, use_cache: bool = True, like: Archive | None = None
) -> Archive:
    """`like` is another state of this archive: its unchanged engrams are used instead of the parse cache."""
    with gc_paused():
        survey = Survey(source, layout)
        domains = {domain: _equal_domain(domain, like) for domain in survey.domains}
        cache = ParseCache(source.root) if use_cache and not like else None
        # An editor's buffer is never seen twice, so its results are not worth keeping.
        keeps_results = bool(use_cache and not isinstance(source, Overlay) and (not like or like.keys))
        key_of = Keys().of
        engrams: dict[str, Engram] = {}
        keys: dict[str, bytes] = {}
        jobs: list[Job] = []
        for path, surveyed in survey.notes:
            domain = domains[surveyed]
            try:
                content = source.read(path)
            except Unreadable as error:
                engrams[path] = unreadable(path, b"", domain, error)
                keys[path] = key_of(f"{path}\0{error.message}", b"", domain)
                continue
            known = like.engram(path) if like else None
            # A file that could not be opened has no content either, so an empty one is parsed anew.
            if known and known.domain is domain and known.content == content and (content or known.readable):
                engrams[path] = known
                keys[path] = like.keys[path] if like and keeps_results else b""
                continue
            if cache or keeps_results:
                keys[path] = key_of(path, content, domain)
            if cache and (record := cache.get(keys[path])):
                engrams[path] = StoredEngram.of(path, domain, content, record)
            else:
                jobs.append((path, content, domain))
        for (path, content, domain), record in zip(jobs, parse_all(jobs), strict=True):
            engrams[path] = StoredEngram.of(path, domain, content, record)
            if cache:
                cache.put(keys[path], record)
        if cache:
            cache.save()
        notes = [engrams[path] for path, _ in survey.notes]
        archive = Archive(source, list(domains.values()), survey.files, notes, survey.remarks)
        if keeps_results:
            archive.keys = keys
    return archive


def with_other_notes(archive: Archive, source: Source, paths: Iterable[str]) -> Archive:
    """The archive as a source has it that differs only in these notes' bytes. Raises `Unreadable`."""
    engrams, keys, key_of = {engram.path: engram for engram in archive.engrams}, dict(archive.keys), Keys().of
    for path in paths:
        content, domain = source.read(path), engrams[path].domain
        engrams[path] = parse(path, content, domain)
        keys[path] = key_of(path, content, domain)
    other = Archive(source, archive.domains, archive.files, list(engrams.values()), archive.remarks)
    other.keys = keys if archive.keys else {}
    other.inquiries.answers |= {
        question: answer for question, answer in archive.inquiries.answers.items() if question[0] == "exists"
    }
    return other


def _equal_domain(domain: Domain, like: Archive | None) -> Domain:
    for known in like.domains if like else ():
        if known.folder == domain.folder and _by_value(known) == _by_value(domain):
            return known
    return domain


def _by_value(domain: Domain) -> dict[str, Any]:
    return {**vars(domain), "profile": domain.profile.signature()}


@contextmanager
def gc_paused() -> Iterator[None]:
    """The collector would walk every object made so far, again and again, and find nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():
                # Moves what was made to the oldest generation, or the next allocation would walk it all.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
