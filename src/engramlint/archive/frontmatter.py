"""Finding a note's frontmatter, and telling a broken block from ordinary text."""

import re
from typing import NamedTuple

from engramlint.archive.limits import MAX_FRONTMATTER_CHARACTERS, Unreadable
from engramlint.archive.parts import Frontmatter, Problem
from engramlint.archive.values import Value
from engramlint.regex import lazy

_OPENING = lazy(r"(?:[ \t]*+\n)*+[ \t]{0,3}([-+{].*)\n")
_KEY_LINE = lazy(
    r"""
    (?: [ \t]*+ (?:\#.*)? \n )*+                    # blank lines and comments
    [ \t]* ["']? (?P<key> [^\W\d] [\w\u0300-\u036f -]{0,60} ) ["']? (?: :\s | [ \t]*= )
    """,
    re.VERBOSE,
)
_SECOND_BLOCK = lazy(
    r"""
    (?: [ \t]*+\n )*+
    ( ---[ \t]*\n
      (?: [a-z_][\w-]*+ : .*\n                      # a key
          (?: (?: [ \t]++ | -[ ] ) \S.*\n )*+       # and the lines that continue it
      )++
    ) ---
    """,
    re.IGNORECASE | re.VERBOSE,
)

_USUAL_KEYS = ("title", "status", "tags", "type")

NONE = Frontmatter({}, "", 0, 0)


class Split(NamedTuple):
    frontmatter: Frontmatter
    body_offset: int
    problems: list[Problem]


def split(text: str, *, strict: bool) -> Split:
    """Raises `Unreadable`. `strict` is Crystalline's reading: YAML between exact fences from line 1."""
    opening = _OPENING.match(text)
    if not opening or opening[1][:3].strip() not in ("---", "+++", "{"):
        return Split(NONE, 0, [])
    from engramlint.archive import handlers

    open_line = text.count("\n", 0, opening.end())
    first_key = _KEY_LINE.match(text, opening.end())
    # A note may simply begin with a horizontal rule, and have another further down.
    is_spaced = text[opening.end() : opening.end() + 80].lstrip(" \t").startswith("\n")
    has_keys = bool(
        first_key and (not is_spaced or first_key["key"].lower() in _USUAL_KEYS or first_key["key"].islower())
    )
    candidates = handlers.STRICT if strict else handlers.LENIENT
    handler = next((handler for handler in candidates if handler.detect(opening[1])), None)
    closer = handler.closer.search(text, opening.end()) if handler else None
    if handler is None or closer is None or (strict and opening.start(1) > 0):
        if has_keys and strict:
            message = "this block is read as body text: frontmatter needs exact `---` fences, from line 1"
            return Split(NONE, 0, [Problem("ignored-frontmatter", message, open_line)])
        if has_keys and handler:
            raise Unreadable("the frontmatter that opens here is never closed", open_line)
        return Split(NONE, 0, [])

    block = text[opening.end() : closer.start()]
    if len(block) > MAX_FRONTMATTER_CHARACTERS:
        limit = f"{MAX_FRONTMATTER_CHARACTERS:,} characters"
        raise Unreadable(f"the frontmatter is over the limit of {limit}", open_line)
    may_be_prose = not strict and is_spaced and not has_keys
    try:
        root, repeats = handler.load_values(block, open_line + 1)
        if root.data is not None and not isinstance(root.data, dict):
            raise Unreadable("the frontmatter is not a mapping of `key: value` lines", root.line, root.column)
    except Unreadable:
        if may_be_prose:
            return Split(NONE, 0, [])
        raise
    if may_be_prose and root.data is None and block.strip():
        return Split(NONE, 0, [])

    close_line = open_line + block.count("\n") + 1
    body_offset = min(closer.end() + 1, len(text))
    if not strict and (second := _SECOND_BLOCK.match(text, body_offset)):
        line = close_line + 1 + text.count("\n", body_offset, second.start(1))
        raise Unreadable("a second frontmatter block starts here; merge it into the first", line)
    for key, first, again, depth in repeats:
        # Crystalline has a rule of its own only for a repeat at the top.
        if strict and depth:
            raise Unreadable(
                f"invalid YAML: {_repeated(key, first, again).message}", again.line, again.column
            )
    problems = [_repeated(key, first, again) for key, first, again, _ in repeats]
    return Split(Frontmatter(root.mapping, handler.format_name, open_line, close_line), body_offset, problems)


def _repeated(key: str, first: Value, again: Value) -> Problem:
    return Problem(
        "repeated-key", f"`{key[:60]}` is already set on line {first.line}", again.line, again.column
    )
