"""Finding the rules. Built-in ones come through the same entry point group as anybody's."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

import pluggy

from engramlint.engine import entry_points
from engramlint.engine.findings import SEVERITIES, Report
from engramlint.engine.rule import Rule
from engramlint.errors import EngramlintError

if TYPE_CHECKING:
    from engramlint.archive.archive import Archive
    from engramlint.engine.context import Request
    from engramlint.engine.settings import Settings

GROUP = "engramlint"
hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)

_CODE = re.compile(r"[A-Z]+[0-9]+")


class HookSpecs:
    @hookspec
    def engramlint_rules(self) -> Iterable[type[Rule]]:
        """Return the plugin's rule classes."""
        raise NotImplementedError

    @hookspec
    def engramlint_hookspecs(self) -> Iterable[Any]:
        """Return classes or modules with further hook specifications, which other plugins may implement."""
        raise NotImplementedError

    @hookspec
    def engramlint_after_scan(
        self, archive: "Archive", settings: "Settings", request: "Request", report: Report, watching: bool
    ) -> float | None:
        """Do slow work that `check` must not. May return the seconds after which a watcher calls again."""
        raise NotImplementedError

    @hookspec
    def engramlint_revise_clashes(self, run: Any, clashes: list[Any]) -> None:
        """Change, in place, the pairs of lines that V302 is about to report."""

    @hookspec(firstresult=True)
    def engramlint_annotate_clash(self, run: Any, clash: Any, finding: Any) -> Any:
        """Return a V302 finding with more in it, or None."""


class Registry:
    """The installed plugins. One that is broken is named in `failures`, and the others still work."""

    def __init__(self, plugins: Iterable[tuple[str, Any]] = ()) -> None:
        self.manager = pluggy.PluginManager(GROUP)
        self.manager.add_hookspecs(HookSpecs)
        self.failures: list[str] = []
        self.rules: dict[str, type[Rule]] = {}
        loaders = entry_points.loaders(GROUP)
        for name, load in [*sorted(loaders, key=_built_in_first), *((n, lambda p=p: p) for n, p in plugins)]:
            self._register(name, load)
        try:
            for specifications in self.manager.hook.engramlint_hookspecs():
                for specification in specifications:
                    self.manager.add_hookspecs(specification)
            self.manager.check_pending()
        except Exception as error:
            self.failures.append(f"a plugin is broken: {' '.join(str(error).split())}")
        self.rules = dict(sorted(self.rules.items()))

    def _register(self, name: str, load: Any) -> None:
        try:
            plugin = load()
            self.manager.register(plugin, name)
            others = [other for other in self.manager.get_plugins() if other is not plugin]
            for rules in self.manager.subset_hook_caller("engramlint_rules", others)():
                for rule in rules:
                    self._add(rule)
        except Exception as error:
            cause = " ".join(str(error).split())
            self.failures.append(
                f"the plugin {name} is broken ({type(error).__name__}: {cause}); mend or uninstall it"
            )

    def _add(self, rule: type[Rule]) -> None:
        if not (isinstance(rule, type) and issubclass(rule, Rule)):
            raise EngramlintError(f"{rule!r} is not a subclass of Rule")
        if (
            not _CODE.fullmatch(rule.code)
            or not rule.name
            or not rule.summary
            or rule.severity not in SEVERITIES
        ):
            raise EngramlintError(f"{rule.__name__} needs a code like X001, a name, a summary and a severity")
        if rule.code in self.rules:
            raise EngramlintError(f"the code {rule.code} is taken by {self.rules[rule.code].name}")
        self.rules[rule.code] = rule


def _built_in_first(loader: tuple[str, Any]) -> tuple[bool, str]:
    return not loader[0].startswith("engramlint."), loader[0]


@cache
def installed() -> Registry:
    registry = Registry()
    if not registry.rules and not registry.failures:
        raise EngramlintError(
            "no rules are installed; install the package with pip, not by copying its source"
        )
    return registry
