"""Profiles: the tables that say how an archive is written."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from engramlint.archive.text import key_form

Table = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    strict: bool
    """Crystalline's exact grammar, encoding, date form and link resolution, not what editors accept."""
    statuses: Table
    """Words by class: current, speculative, superseded, retired, and none for those that say nothing."""
    unlisted_status: str
    """The class of any other word, and of no status at all."""
    keys: Table
    """Frontmatter keys by their meaning; the first one present counts."""
    relations: Table
    """Spellings of `supersedes` and `superseded_by`, as keys, relation types or leading words."""
    folders: Table
    """Folder names by role: templates, history, skipped, and the hidden ones that are read."""
    suffixes: tuple[str, ...]
    reserved_names: tuple[str, ...]
    resolution: tuple[str, ...]
    """The names by which a wikilink finds a note, in order."""
    successor_must_hold: bool
    """A proposed or future successor retires nothing yet, and either note may declare the supersession."""
    rules_off: frozenset[str]

    def signature(self) -> str:
        """Equal for profiles that read a note alike."""
        return ascii({name: value for name, value in vars(self).items() if name != "rules_off"})

    def extended(self, tables: Mapping[str, Table]) -> "Profile":
        """With a user's words added. A word that they list leaves the row where the profile had it.

        So the row `none` takes a word's meaning away.
        """
        profile = self
        for name, additions in tables.items():
            added = {key_form(word) for words in additions.values() for word in words}
            if not added:
                continue
            table = {
                row: (*(word for word in words if key_form(word) not in added), *additions.get(row, ()))
                for row, words in getattr(self, name).items()
            }
            profile = replace(profile, **{name: table})  # type: ignore[arg-type]
        return profile


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


CRYSTALLINE = Profile(
    name="crystalline",
    strict=True,
    statuses={
        "current": ("stable", "current"),
        "speculative": ("draft", "proposed", "idea", "poc"),
        "superseded": ("superseded",),
        "retired": ("deprecated", "archived", "legacy"),
        "none": (),
    },
    unlisted_status="none",
    keys={
        "title": ("title",),
        "aliases": (),
        "id": (),
        "tags": ("tags",),
        "status": ("status",),
        "recorded_at": ("recorded_at",),
        "valid_from": ("valid_from",),
        "valid_to": ("valid_to",),
        "stale_after": ("stale_after", "review_after"),
        "last_verified": ("last_verified",),
        "description": ("description",),
        "none": (),
    },
    relations={"supersedes": (), "superseded_by": (), "none": ()},
    folders={"templates": (), "history": (), "skipped": (), "hidden": (), "none": ()},
    suffixes=(".md",),
    reserved_names=("index.md", "log.md"),
    resolution=("permalink", "title", "path"),
    successor_must_hold=False,
    rules_off=frozenset(),
)

NOTES = Profile(
    name="notes",
    strict=False,
    statuses={
        "current": _words(
            "stable, current, active, accepted, approved, adopted, in force, valid, published, final, "
            "akzeptiert, angenommen, aktiv, aktuell, gültig, beschlossen, genehmigt, freigegeben, in kraft"
        ),
        "speculative": _words(
            "draft, proposed, proposal, idea, poc, pending, planned, planning, wip, in review, under review, "
            "entwurf, vorgeschlagen, vorschlag, idee, geplant, ausstehend, in prüfung"
        ),
        "superseded": _words("superseded, superceded, replaced, ersetzt, abgelöst"),
        "retired": _words(
            "deprecated, archived, legacy, retired, obsolete, outdated, rejected, declined, withdrawn, "
            "expired, repealed, revoked, retracted, abandoned, cancelled, canceled, inactive, historical, "
            "veraltet, überholt, archiviert, abgelehnt, verworfen, zurückgezogen, abgelaufen, aufgehoben, "
            "ungültig, inaktiv, außer kraft, not accepted, no longer valid, nicht mehr gültig"
        ),
        "none": _words(
            "done, complete, completed, finished, ended, closed, resolved, todo, blocked, in progress, "
            "erledigt, abgeschlossen, fertig, beendet"
        ),
    },
    unlisted_status="current",
    keys={
        "title": ("title", "titel", "name"),
        "aliases": ("aliases", "alias", "alternative_names"),
        "id": ("id", "uid", "slug"),
        "tags": ("tags", "tag"),
        "status": ("status",),
        "recorded_at": _words(
            "recorded_at, created, created_at, date_created, creation_date, date, erstellt, datum"
        ),
        "valid_from": _words("valid_from, start_date, effective_from, effective_date, gültig_ab, gueltig_ab"),
        "valid_to": _words(
            "valid_to, valid_until, valid_through, end_date, expires, expires_at, expires_on, expiry, "
            "expiry_date, expiration, expiration_date, gültig_bis, gueltig_bis"
        ),
        "stale_after": ("stale_after", "review_after", "review_by", "next_review"),
        "last_verified": ("last_verified", "last_reviewed"),
        "description": ("description", "summary", "desc", "beschreibung"),
        "none": (),
    },
    relations={
        "supersedes": _words("supersedes, supercedes, replaces, obsoletes, ersetzt"),
        "superseded_by": _words(
            "superseded_by, superceded_by, replaced_by, obsoleted_by, successor, ersetzt_durch, "
            "abgelöst_durch, abgelöst_von, nachfolger"
        ),
        "none": (),
    },
    folders={
        "templates": ("templates", "template", "vorlagen"),
        "history": _words(
            "archive, archived, history, logs, sessions, journal, daily, "
            "archives, archiv, journals, daily notes"
        ),
        "skipped": (
            "node_modules",
            "venv",
            "site-packages",
            "__pycache__",
            "logseq/bak",
            "logseq/version-files",
        ),
        "hidden": (".serena", ".memory", ".memories"),
        "none": (),
    },
    suffixes=(".md", ".markdown"),
    reserved_names=(),
    resolution=("path", "permalink", "title", "alias", "slug"),
    successor_must_hold=True,
    rules_off=frozenset(
        _words("V003, V006, V007, V008, V010, V104, V105, V106, V107, V108, V109, V201, V202, V301")
    ),
)

PROFILES = {profile.name: profile for profile in (CRYSTALLINE, NOTES)}
EXTENSIBLE_TABLES = ("statuses", "keys", "relations", "folders")
