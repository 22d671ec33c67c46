"""`engramlint config`."""

import argparse
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from engramlint.archive.layout import CONFIG_NAME, find_root
from engramlint.archive.limits import Unreadable
from engramlint.archive.sources import WorkTree
from engramlint.archive.yaml_file import read_yaml
from engramlint.claims.config import read_config
from engramlint.cli import arguments
from engramlint.cli.config_file import find, with_key
from engramlint.cli.usage import add_command
from engramlint.engine.plugins import installed
from engramlint.engine.schema import ConfigError, Node
from engramlint.engine.selection import choose
from engramlint.engine.settings import KEYS, SECTIONS, Settings, file_entries, load_settings
from engramlint.errors import EngramlintError, did_you_mean
from engramlint.files import shown_path, user_config_file, write_atomically
from engramlint.llm.aliases import check_aliases
from engramlint.report.json_format import dumps
from engramlint.scanning.health import megabytes, needed_models, try_models
from engramlint.scores import failures
from engramlint.scores.address import shown_url
from engramlint.scores.housekeeping import forget_scores
from engramlint.terminal import printable, say

MODE = "evolve.contradictions"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    key_help = f"such as {MODE} or rules.V104"
    get = add_command(actions, "get", "print a setting in force, or all of them and where they come from")
    get.add_argument("key", nargs="?", metavar="KEY", help=key_help)
    arguments.add_data_format(get)
    change = add_command(actions, "set", f"write a setting to {CONFIG_NAME}")
    change.add_argument("key", metavar="KEY", help=key_help)
    change.add_argument("values", nargs="+", metavar="VALUE", help="several make a list")
    unset = add_command(actions, "unset", f"remove a setting from {CONFIG_NAME}")
    unset.add_argument("key", metavar="KEY", help=key_help)
    for action in (parser, get, change, unset):
        default = False if action is parser else argparse.SUPPRESS
        action.add_argument(
            "--user",
            action="store_true",
            default=default,
            help="use your own settings file, not the archive's",
        )


def run(args: argparse.Namespace) -> int:
    # Not by way of the settings, which may be what needs mending.
    source = WorkTree(find_root(Path.cwd().resolve()))
    if args.action == "get":
        _print(_users_own() if args.user else load_settings(source), args.key, as_json=args.format == "json")
        return 0
    file = _user_file() if args.user else _repository_file(source)
    if args.action == "set":
        _set(source.root, file, args.key, _data(args.values), is_users=args.user)
    else:
        _unset(file, args.key)
    _say_what_holds(source, file, args)
    return 0


class _File(NamedTuple):
    path: Path
    shown: str
    content: bytes

    def write(self, content: bytes) -> None:
        """Through a symbolic link, as dotfiles often are."""
        write_atomically(self.path.resolve(), content)


def _user_file() -> _File:
    path = user_config_file()
    return _File(path, str(path), path.read_bytes() if os.path.isfile(path) else b"")


def _users_own() -> Settings:
    file = _user_file()
    nodes = [node for node in file_entries(file.content, file.shown) if node.value.data is not None]
    return Settings(
        {node.key: KEYS[node.key].read(node) for node in nodes if node.key in KEYS},
        {node.key: node.place for node in nodes},
        {node.key: (node,) for node in nodes if node.key in SECTIONS},
    )


def _repository_file(source: WorkTree) -> _File:
    path = source.root / CONFIG_NAME
    shown = shown_path(path, Path.cwd())
    try:
        return _File(path, shown, source.read(CONFIG_NAME) if source.exists(CONFIG_NAME) else b"")
    except Unreadable as error:
        raise ConfigError(f"{shown}: {error.message}") from None


def _data(values: list[str]) -> Any:
    if len(values) == 1 and values[0].startswith(("[", "{")):
        with suppress(Unreadable):  # Then it is a pattern, such as `[Dd]rafts`.
            return read_yaml(os.fsencode(values[0])).plain()
    return values if len(values) > 1 else values[0]


def _owner(key: str) -> str:
    """The setting or section that a key lies in."""
    names = key.split(".")
    if key in KEYS or (names[0] in SECTIONS and all(names)):
        return key if key in KEYS else names[0]
    raise EngramlintError(f"unknown setting `{key[:80]}`{did_you_mean(key, [*KEYS, *SECTIONS])}")


def _set(root: Path, file: _File, key: str, data: Any, *, is_users: bool) -> None:
    owner = _owner(key)
    if not is_users and (KEYS[owner].user_only if owner in KEYS else SECTIONS[owner]):
        raise EngramlintError(f"a repository cannot set `{owner}`; add --user, to set it for this machine")
    content = with_key(file.content, file.shown, key, data)
    node = next(entry for entry in file_entries(content, file.shown) if entry.key == owner)
    value = _validated(node._replace(origin="nothing was written", in_file=False))
    if is_users and not os.path.lexists(file.path):
        file.path.parent.mkdir(parents=True, exist_ok=True)
        file.path.touch(0o600)  # `store` may hold a password.
    # Also when nothing changes: that is how a watcher is told to try again.
    file.write(content)
    print(printable(f"set {key} to {_text(_masked(key, data))} in {file.shown}"), flush=True)
    if key == MODE and value == "off":
        failures.forget_failure(root)
        if freed := forget_scores(root):
            say(f"deleted the stored scores of {root} ({megabytes(freed)})")


def _validated(node: Node) -> Any:
    alone = Settings(sections={node.key: (node,)})
    choose(installed().rules, alone)
    read_config(alone)
    check_aliases(alone)
    return KEYS[node.key].read(node) if node.key in KEYS else None


def _unset(file: _File, key: str) -> None:
    content = with_key(file.content, file.shown, key, None)
    if content == file.content:
        _owner(key)  # Only now, as a key that is there may be removed because it is unknown.
        say(f"{file.shown} does not set {key}")
    else:
        file.write(content)
        print(printable(f"removed {key} from {file.shown}"), flush=True)


def _say_what_holds(source: WorkTree, file: _File, args: argparse.Namespace) -> None:
    try:
        settings = load_settings(WorkTree(source.root))
    except ConfigError as error:
        return say(f"the settings still have a fault: {error}")
    if args.key not in KEYS and args.key.partition(".")[0] not in SECTIONS:
        return None
    value, origin = _lookup(settings, args.key)
    if origin != "default" and not origin.startswith(f"{file.shown}:"):
        say(f"{args.key} is {_text(value)} here, as {origin} says so")
    if args.action == "set" and args.key == "evolve.judge" and settings[MODE] == "lite":
        say(f"{MODE} is lite here, which uses no judge")
    if args.action == "set" and args.key in (MODE, "evolve.judge") and settings[MODE] != "off":
        _retry(source.root, settings)


def _retry(root: Path, settings: Settings) -> None:
    from engramlint import models
    from engramlint.models.catalog import remedy

    had_failed = failures.last_failure(root)
    failures.forget_failure(root)
    if missing := [name for name in needed_models(settings) if not models.is_built(name)]:
        say(f"next: {remedy(missing[-1])} provides what V302 still needs: {', '.join(missing)}")
    elif had_failed:
        cause = try_models(root, settings)
        say(f"the models still cannot run: {cause}" if cause else "the models run again")


def _lookup(settings: Settings, key: str) -> tuple[Any, str]:
    """The value in force, and where it comes from."""
    owner = _owner(key)
    if owner in KEYS:
        return _masked(key, settings[key]), settings.origin(key)
    found: tuple[Any, str] = None, "default"
    for section in settings.section(owner):
        inner = key.partition(".")[2]
        way, missing = find(section.value, inner) if inner else ([section.value], [])
        if not missing:
            data = way[-1].plain()
            merges = isinstance(data, dict) and isinstance(found[0], dict)
            found = found[0] | data if merges else data, section._replace(value=way[-1]).place
    return found


def _masked(key: str, value: Any) -> Any:
    return shown_url(value) if key == "store" else value


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _print(settings: Settings, key: str | None, *, as_json: bool) -> None:
    # The rows of the profile's tables are many, and say nothing until they are set.
    listed = [
        name for name in KEYS if name in settings.values or "." not in name or KEYS[name].in_environment
    ]
    found = {name: _lookup(settings, name) for name in ([key] if key else [*listed, *settings.sections])}
    if as_json:
        rows = {name: {"value": value, "origin": origin} for name, (value, origin) in found.items()}
        print(dumps({"version": 1, "settings": rows}))
    elif key:
        print(printable(_text(found[key][0])))
    else:
        for name, (value, origin) in found.items():
            print(printable(f"{name}: {_text(value)}".rstrip() + f"  # {origin}"))
