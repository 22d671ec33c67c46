"""The manual's pages, as CommonMark tokens."""

from functools import cache

from markdown_it import MarkdownIt
from support import PROJECT

MANUAL = ["README.md", *sorted(f"docs/{page.name}" for page in PROJECT.glob("docs/*.md"))]
PAGES = [
    *MANUAL,
    "training/README.md",
    *sorted(f"rules/{p.parent.name}/{p.name}" for p in PROJECT.glob("rules/*/README.md")),
]


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((PROJECT / page).read_text(encoding="utf-8"))


def inline(page, *kinds):
    return [child for token in tokens(page) for child in token.children or () if child.type in kinds]


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def block(page, words):
    """The first fenced block with these words."""
    return next(token.content for token in tokens(page) if token.type == "fence" and words in token.content)


def rows(page, title):
    """The table whose first column has this title: for each cell, its code spans."""
    found, is_inside = [], False
    for before, token in zip(tokens(page), tokens(page)[1:], strict=False):
        if before.type == "th_open" and token.content == title:
            is_inside = True
        elif is_inside and token.type == "table_close":
            return found
        elif is_inside and token.type == "tr_open":
            found.append([])
        elif is_inside and before.type == "td_open":
            found[-1].append([child.content for child in token.children if child.type == "code_inline"])
    raise LookupError(f"{page} has no table of {title}")
