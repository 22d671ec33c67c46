"""The tools that an archive is written with, as their own files show. Nothing in those files is run."""

import posixpath
from collections.abc import Iterator

from engramlint.archive.limits import Unreadable
from engramlint.archive.sources import Source
from engramlint.archive.text import decode

_MARKERS = {
    "obsidian": (".obsidian",),
    "logseq": ("logseq/config.edn",),
    # Dendron and Gollum put the label first: `[[label|note]]`.
    "label-first": ("dendron.yml", "_Sidebar.md", "_Footer.md"),
    "docusaurus": ("docusaurus.config.js", "docusaurus.config.ts", "docusaurus.config.mjs"),
    "site": (
        *("mkdocs.yml", "mkdocs.yaml", "_config.yml", "book.toml", ".vitepress", "astro.config.mjs"),
        *("hugo.toml", "hugo.yaml", "hugo.json", "config/_default", "content/_index.md", "archetypes"),
    ),
}
_TEMPLATE_SETTINGS = (
    ("templates.json", "folder"),
    ("plugins/templater-obsidian/data.json", "templates_folder"),
)


class Tools:
    """Folders are relative to the archive's root, with a final `/`."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._attachment_folders: dict[str, str] = {}
        self._homes: dict[tuple[str, str], str | None] = {}

    def home(self, tool: str, path: str) -> str | None:
        """The nearest folder above a file in which this tool is set up."""
        unknown, found = [], None
        if (beside := (tool, path[: path.rfind("/", 0, -1) + 1])) in self._homes and path:
            return self._homes[beside]
        for folder in folders_above(path):
            if (tool, folder) in self._homes:
                found = self._homes[tool, folder]
                break
            unknown.append(folder)
            if any(self._source.exists(folder + marker) for marker in _MARKERS[tool]):
                found = folder
                break
        self._homes.update({(tool, folder): found for folder in unknown})
        return found

    def uses(self, tool: str, path: str) -> bool:
        return self.home(tool, path) is not None

    def template_folders(self, vault: str) -> list[str]:
        """Where an Obsidian vault's settings say that its templates are."""
        named = (self._folder_setting(vault, file, key) for file, key in _TEMPLATE_SETTINGS)
        return [folder for folder in named if folder]

    def attachment_folder(self, vault: str) -> str:
        if vault not in self._attachment_folders:
            self._attachment_folders[vault] = self._folder_setting(vault, "app.json", "attachmentFolderPath")
        return self._attachment_folders[vault]

    def _folder_setting(self, vault: str, file: str, key: str) -> str:
        import json

        path = f"{vault}.obsidian/{file}"
        try:
            settings = json.loads(decode(self._source.read(path)).text) if self._source.exists(path) else None
        except (Unreadable, ValueError, RecursionError):
            return ""
        written = settings.get(key) if isinstance(settings, dict) else None
        folder = posixpath.normpath(written.strip("/ ")) if isinstance(written, str) else "."
        return "" if folder.split("/")[0] in (".", "..") else f"{vault}{folder}/"


def folders_above(path: str) -> Iterator[str]:
    """The folders that hold a file or folder, innermost first."""
    rest = path.rstrip("/")
    while rest:
        rest = rest.rpartition("/")[0]
        yield f"{rest}/" if rest else ""
