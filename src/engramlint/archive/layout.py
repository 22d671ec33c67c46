"""Which folder is the archive, which domains it has, and which of its files are engrams."""

import os
import posixpath
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from engramlint.archive.engram import Domain, Engram
from engramlint.archive.git import git_root
from engramlint.archive.limits import Unreadable
from engramlint.archive.parse import parse
from engramlint.archive.patterns import Patterns
from engramlint.archive.profiles import PROFILES, Profile, Table
from engramlint.archive.sources import Source
from engramlint.archive.text import collapse, fold, slug
from engramlint.archive.tools import Tools, folders_above

CONFIG_NAME = ".engramlint.yaml"
MANIFEST_NAME = "MANIFEST.md"
DEFAULT_DOMAIN = "default"


@dataclass(frozen=True)
class Layout:
    """The settings that decide what is read, and how."""

    profile: str = ""
    domains: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    tables: Mapping[str, Table] = field(default_factory=dict)
    wanted: tuple[str, ...] = ()
    """Paths that were asked for by name, and so are read even if hidden."""


def find_root(path: Path) -> Path:
    folder = path if path.is_dir() else path.parent
    upwards = (folder, *folder.parents)
    configured = next((above for above in upwards if os.path.isfile(above / CONFIG_NAME)), None)
    if found := configured or git_root(folder):
        return found
    return next((above for above in reversed(upwards) if os.path.isfile(above / MANIFEST_NAME)), folder)


def manifest_section(manifest: Engram, title: str) -> list[str]:
    """The unindented bullets under one of a manifest's H2 headings."""
    titles = {
        heading.line: collapse(heading.text).lower() for heading in manifest.headings if heading.level <= 2
    }
    bullets, inside = [], False
    for number, line in manifest.unfenced_lines:
        if number in titles:
            inside = titles[number] == title.lower()
        elif inside and line.startswith("- "):
            bullets.append(line[2:].strip())
    return bullets


class Survey:
    """An archive's files, sorted into domains."""

    def __init__(self, source: Source, layout: Layout) -> None:
        self._source = source
        self._layout = layout
        self._profiles = {name: profile.extended(layout.tables) for name, profile in PROFILES.items()}
        self._named = tuple(f"{path}/" for path in (*layout.wanted, *(layout.domains or ())))
        self._named_hidden = tuple(path for path in self._named if "/." in f"/{path}")
        self._set_aside: tuple[str, ...] = ()
        self._excluded = Patterns(layout.exclude)
        self.files = source.list_files(self._enters)
        self.remarks: list[tuple[str, str]] = sorted(getattr(source, "remarks", {}).items())
        self._add_template_folders()
        self.domains = _with_distinct_names(self._find_domains())
        self._by_folder = {domain.folder: domain for domain in self.domains}
        self.notes = [
            (path, domain)
            for path in self.files
            if self._is_note(path, domain := self._domain_of(path))
            and not (layout.exclude and self._excluded.match_file(path))
        ]

    def _enters(self, folder: str) -> bool:
        if any(path.startswith(f"{folder}/") for path in self._named):
            return True
        folders = self._profiles[self._layout.profile or "notes"].folders
        tail = fold(f"/{folder}")
        if any(tail.endswith(f"/{name}") for name in folders["hidden"]):
            return True
        is_hidden = tail.rpartition("/")[2].startswith(".")
        return not is_hidden and not any(tail.endswith(f"/{name}") for name in folders["skipped"])

    def _add_template_folders(self) -> None:
        """Those that an Obsidian vault names in its settings."""
        tools = Tools(self._source)
        samples = {path.rpartition("/")[0]: path for path in self.files}.values()
        vaults = {tools.home("obsidian", path) for path in samples}
        named = [folder for vault in vaults if vault is not None for folder in tools.template_folders(vault)]
        notes = self._profiles["notes"]
        paths = (fold(f"/{folder}") for folder in named if fold(folder[:-1]) not in notes.folders["none"])
        self._profiles["notes"] = notes.extended({"folders": {"templates": tuple(sorted(paths))}})

    def _find_domains(self) -> list[Domain]:
        manifests = {
            path.removesuffix(MANIFEST_NAME)
            for path in self.files
            if f"/{path}".endswith(f"/{MANIFEST_NAME}")
        }
        # A folder that is excluded as a whole, whatever its files are called, is no domain.
        manifests = {folder for folder in manifests if not self._excluded.match_file(f"{folder}\0")}
        if self._layout.domains is None:
            folders = [
                folder
                for folder in manifests
                if not any(above in manifests for above in folders_above(folder))
            ]
            why = f"the folder has {MANIFEST_NAME}"
        else:
            folders = [f"{folder}/" if folder else "" for folder in self._layout.domains]
            why = "it is listed under `domains`"
        domains = [
            self._domain(folder, why, has_manifest=folder in manifests) for folder in sorted(set(folders))
        ]
        if "" not in folders:
            profile, reason = self._profile(has_manifest=False)
            domains.append(
                Domain(DEFAULT_DOMAIN, "", profile, f"it holds the notes outside any other domain; {reason}")
            )
        return domains

    def _profile(self, *, has_manifest: bool) -> tuple[Profile, str]:
        if self._layout.profile:
            return self._profiles[self._layout.profile], "`profile` is set"
        if has_manifest:
            return self._profiles["crystalline"], f"{MANIFEST_NAME} selects the profile"
        return self._profiles["notes"], f"no {MANIFEST_NAME} selects another profile"

    def _domain(self, folder: str, why: str, *, has_manifest: bool) -> Domain:
        profile, reason = self._profile(has_manifest=has_manifest)
        folder_name = posixpath.basename(folder[:-1]) or self._source.root.name
        domain = Domain(
            folder_name if folder else DEFAULT_DOMAIN, folder, profile, f"{why}; {reason}", (), has_manifest
        )
        if not has_manifest:
            return domain
        try:
            manifest = parse(folder + MANIFEST_NAME, self._source.read(folder + MANIFEST_NAME), domain)
        except Unreadable:
            return domain
        self._set_aside += tuple(folder + name for name in _set_aside(manifest)) if profile.strict else ()
        declared = manifest.frontmatter.values.get("domain_name")
        # The root's folder is named by whoever clones it, so no address may depend on that name.
        titled = slug(manifest.title) if manifest.writes_title and not folder else ""
        name = (declared and declared.text) or titled or domain.name
        return replace(domain, name=name, other_names=(folder_name,) * (folder_name != name))

    def _domain_of(self, path: str) -> Domain:
        folder = path[: path.rfind("/", 0, -1) + 1]
        if folder not in self._by_folder:
            above = next(above for above in folders_above(folder) if above in self._by_folder)
            self._by_folder[folder] = self._by_folder[above]
        return self._by_folder[folder]

    def _is_note(self, path: str, domain: Domain) -> bool:
        name = path.rpartition("/")[2]
        if not name:
            return True
        profile = domain.profile
        if not name.lower().endswith(profile.suffixes) or name in profile.reserved_names:
            return False
        if name.startswith(".") and path not in self._layout.wanted:
            return False
        if not profile.strict:
            return True
        inner = path[len(domain.folder) :]
        is_hidden = "/." in f"/{inner}" and not f"{path}/".startswith(self._named_hidden)
        return not (is_hidden or inner.lower().startswith("assets/") or path.startswith(self._set_aside))


def _with_distinct_names(domains: list[Domain]) -> list[Domain]:
    """Addresses must differ, so folders that share a name are known by their paths."""
    counts = Counter(domain.name for domain in domains)
    return [
        replace(
            domain, name=domain.folder[:-1].replace("/", "-"), other_names=(domain.name, *domain.other_names)
        )
        if counts[domain.name] > 1 and domain.folder
        else domain
        for domain in domains
    ]


def _set_aside(manifest: Engram) -> list[str]:
    """The folders that a manifest declares to hold something other than engrams."""
    provisioned = (
        bullet.partition(":")[2].strip(" `/").removeprefix("./")
        for bullet in manifest_section(manifest, "Provisioning")
    )
    folders = [f"{folder}/" for folder in provisioned if folder]
    reflection = manifest.frontmatter.values.get("reflection")
    return [*folders, "reflections/"] if reflection and reflection.text == "on" else folders
