"""Which notes are templates or history. No rule reads a template, so the evidence must be good."""

import re
from functools import lru_cache

from engramlint.archive.profiles import Profile
from engramlint.archive.text import fold
from engramlint.regex import lazy

_SORT_PREFIX = lazy(r"^[\W\d_]+")
_TEMPLATE_NAME = lazy(r"(?:_|(?:adr|\d+|x+|n+)[-_ ])*+(?:template|vorlage)|.*\.template|templates\..+")
# `{{ site.x }}` and Templater's `<%+ x %>` are filled in when a finished note is shown.
_PLACEHOLDER = r"(?:\{\{(?![ ]*+(?:site|page|config)\.|[<%])[^{}\n]*+\}\}|<%(?!\+)|\$\{?(?:FOAM|TM|CURRENT)_)"
_TEMPLATE_HEAD = lazy(
    rf"""\A<%(?!\+) | ^foam_template: | ^type:[ ]*template$ | ^title:[ \t]*+["']?{_PLACEHOLDER}""",
    re.MULTILINE | re.VERBOSE,
)
_PLACEHOLDER_VALUE = lazy(rf"""^[\w-]++:[ \t]*+["']?{_PLACEHOLDER}""", re.MULTILINE)
_PLACEHOLDER_TITLE = lazy(_PLACEHOLDER)


@lru_cache(maxsize=4096)
def folder_roles(folder: str, domain_folder: str, profile: Profile) -> frozenset[str]:
    """A name counts at any depth inside the domain, also as `_name` or `04 Name`; a path from the root."""
    names = fold(folder[len(domain_folder) :]).split("/")
    path = fold(f"/{folder}")
    plain = profile.folders["none"]
    spellings = {form for name in names if name not in plain for form in (name, _SORT_PREFIX.sub("", name))}
    return frozenset(
        role
        for role in ("templates", "history")
        for entry in profile.folders[role]
        if (path.startswith(f"/{entry.strip('/')}/") if "/" in entry else entry and entry in spellings)
    )


def is_named_template(stem: str) -> bool:
    return bool(_TEMPLATE_NAME.fullmatch(stem.lower()))


def is_written_as_template(stem: str, head: str, title: str) -> bool:
    """`head` is the frontmatter. One placeholder that was left in a real note does not make it a template."""
    if _TEMPLATE_HEAD.search(head) or _PLACEHOLDER_TITLE.fullmatch(title) or title.startswith("<% "):
        return True
    is_titled_so = "template" in stem.lower() or "vorlage" in stem.lower()
    return is_titled_so and has_placeholder_value(head)


def has_placeholder_value(head: str) -> bool:
    return head.startswith("<%") or bool(_PLACEHOLDER_VALUE.search(head))
