"""Settings: the environment beats the user's own file, which beats the repository's."""

import os
import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from engramlint.archive.layout import CONFIG_NAME, Layout
from engramlint.archive.limits import Unreadable
from engramlint.archive.profiles import EXTENSIBLE_TABLES, NOTES, PROFILES
from engramlint.archive.sources import Source
from engramlint.archive.text import fold
from engramlint.archive.values import EMPTY
from engramlint.archive.yaml_file import read_yaml
from engramlint.engine.schema import ConfigError, Node
from engramlint.files import shown_path, user_config_file

CONFIG_VERSION = 1
MODES = ("off", "lite", "full")


class Key(NamedTuple):
    default: Any
    read: Callable[[Node], Any]
    help: str
    user_only: bool = False
    """A repository is untrusted, so it cannot name a model or a host."""
    in_environment: bool = False


def _version(node: Node) -> int:
    if node.integer(1) > CONFIG_VERSION:
        raise node.error("this file is for a newer engramlint; upgrade it")
    return CONFIG_VERSION


def _folders(node: Node) -> tuple[str, ...]:
    folders = []
    for item in node.items():
        for written in item.text().split(",") if item.value is node.value else [item.text()]:
            folder = posixpath.normpath(written.strip().replace("\\", "/"))
            if folder.startswith("/") or folder.split("/")[0] == "..":
                raise item.error(f"`{written}` is not a folder inside the archive")
            folders.append("" if folder == "." else folder)
    return tuple(folders)


def _patterns(node: Node) -> tuple[str, ...]:
    return tuple(pattern.replace("\\", "/").removeprefix("./") for pattern in node.texts())


def _words(table: str) -> Callable[[Node], tuple[str, ...]]:
    return lambda node: tuple(word if table == "keys" else fold(word).strip("/") for word in node.texts())


def _mode(node: Node) -> str:
    return "off" if node.value.text.lower() in ("false", "no") else node.choice(MODES)


KEYS: dict[str, Key] = {
    "version": Key(CONFIG_VERSION, _version, "the version of this file's format"),
    "evolve.contradictions": Key("off", _mode, "whether V302 runs: off, lite or full", in_environment=True),
    "evolve.statements": Key(
        "auto",
        lambda node: node.choice(("observations", "auto", "all")),
        "which lines V302 reads: observations, auto or all",
        in_environment=True,
    ),
    "evolve.threshold": Key(
        0.95,
        lambda node: node.number(0.01, 1),
        "the score that V302 needs in both orders",
        in_environment=True,
    ),
    "evolve.judge": Key(
        "tuned",
        Node.text,
        "the NLI model: tuned, stock or an exported one",
        user_only=True,
        in_environment=True,
    ),
    "evolve.second_opinion": Key(
        "",
        lambda node: "" if node.text().lower() == "off" else node.text(),
        "the alias of the LLM that reads V302's findings during `scan`",
        user_only=True,
        in_environment=True,
    ),
    "derive.watch": Key(
        False, Node.boolean, "whether `scan --watch` runs derivations", user_only=True, in_environment=True
    ),
    "store": Key(
        "", Node.text, "a shared score store: postgresql://...", user_only=True, in_environment=True
    ),
    "baseline": Key(".engramlint-baseline", Node.text, "the file of known findings that are not reported"),
    "profile": Key("", lambda node: node.choice(PROFILES), "how notes are read: crystalline or notes"),
    "domains": Key(None, _folders, "the folders that are domains"),
    "exclude": Key((), _patterns, "paths to leave out, written as in .gitignore"),
    **{
        f"{table}.{row}": Key((), _words(table), f"more words for `{row}` in the profile's `{table}` table")
        for table in EXTENSIBLE_TABLES
        for row in getattr(NOTES, table)
    },
}
# Mappings that their owners validate, and whether only the user may set them.
SECTIONS = {"rules": False, "claims": False, "models": True}


def environment_name(key: str) -> str:
    return "ENGRAMLINT_" + key.replace(".", "_").upper()


@dataclass(frozen=True)
class Settings:
    values: Mapping[str, Any] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict)
    sections: Mapping[str, tuple[Node, ...]] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Any:
        return self.values.get(key, KEYS[key].default)

    def origin(self, key: str) -> str:
        """The file and line, or the variable, that set a key; else `default`."""
        return self.origins.get(key, "default")

    def section(self, name: str) -> tuple[Node, ...]:
        """A section from each file that has it, the one that wins last."""
        return self.sections.get(name, ())

    def layout(self, wanted: tuple[str, ...] = ()) -> Layout:
        tables = {
            table: {row: self[f"{table}.{row}"] for row in getattr(NOTES, table)}
            for table in EXTENSIBLE_TABLES
        }
        return Layout(self["profile"], self["domains"], self["exclude"], tables, wanted)


def load_settings(source: Source) -> Settings:
    """Raises `ConfigError`."""
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    sections: dict[str, tuple[Node, ...]] = {}
    for node, trusted in _layers(source):
        if (SECTIONS[node.key] if node.key in SECTIONS else KEYS[node.key].user_only) and not trusted:
            raise node.error(f"a repository cannot set `{node.key}`; put it in {user_config_file()}")
        if node.key in SECTIONS:
            sections[node.key] = (*sections.get(node.key, ()), node)
        elif node.value.data is not None:
            values[node.key], origins[node.key] = KEYS[node.key].read(node), node.place
    return Settings(values, origins, sections)


def file_entries(content: bytes, origin: str) -> Iterator[Node]:
    """Each known key that a settings file sets. Raises `ConfigError` for any other."""
    try:
        root = read_yaml(content)
    except Unreadable as error:
        raise ConfigError(f"{origin}:{error.line}:{error.column}: {error.message}") from None
    groups = {key.partition(".")[0] for key in KEYS if "." in key}
    for name, node in Node(root, origin).mapping([*KEYS, *groups, *SECTIONS]).items():
        if name in groups:
            inner = [key.partition(".")[2] for key in KEYS if key.startswith(f"{name}.")]
            yield from node.mapping(inner).values()
        else:
            yield node


def _layers(source: Source) -> Iterator[tuple[Node, bool]]:
    if source.exists(CONFIG_NAME):
        origin = shown_path(source.root / CONFIG_NAME, Path.cwd())
        try:
            content = source.read(CONFIG_NAME)
        except Unreadable as error:
            raise ConfigError(f"{origin}: {error.message}") from None
        yield from ((node, False) for node in file_entries(content, origin))
    if os.path.isfile(user_file := user_config_file()):
        yield from ((node, True) for node in file_entries(user_file.read_bytes(), str(user_file)))
    for key, definition in KEYS.items():
        if definition.in_environment and (text := os.environ.get(environment_name(key))):
            yield Node(EMPTY._replace(data=text), environment_name(key), key, in_file=False), True
