import re
from urllib.parse import unquote, urlsplit

import pytest
from pages import MANUAL, PAGES, inline, tokens
from support import PROJECT


def links(page):
    addresses = (
        token.attrGet("href") or token.attrGet("src") for token in inline(page, "link_open", "image")
    )
    return [parts for parts in map(urlsplit, addresses) if not parts.scheme]


def anchors(page):
    """As GitHub makes them."""
    pairs = zip(tokens(page), tokens(page)[1:], strict=False)
    titles = (token.content for before, token in pairs if before.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(page, link):
    target = (PROJECT / page).parent / unquote(link.path) if link.path else PROJECT / page
    return target.exists() and (not link.fragment or unquote(link.fragment) in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    assert [link.geturl() for link in links(page) if not resolves(page, link)] == []


@pytest.mark.parametrize("address", ["docs/absent.md", "docs/models.md#absent", "#absent"])
def test_a_broken_link_is_noticed(address):
    assert not resolves("README.md", urlsplit(address))


def test_the_readme_lists_every_page():
    assert set(MANUAL[1:]) - {link.path for link in links("README.md")} == set()
