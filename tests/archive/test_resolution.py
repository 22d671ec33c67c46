"""Links under `notes` lead where the author's tool takes them."""

from datetime import date

import pytest

ARCHIVE = {
    "gear/Pump v4.2.md": "# The pump",
    "gear/kiln.md": "---\ntitle: 'm-2: Kiln'\naliases: [Ofen]\npermalink: studio/gear/big-kiln\n---\n",
    "gear/index.md": "",
    "Gru\u0308n.md": "",
    "broken.md": "---\ntitle: a: b\n---\n",
    "img/pot.png": "",
    "memory/user_role.md": "---\nname: user-is-a-potter\n---\n",
    "adr/0007-gas.md": "# 3. Copied title",
    "adr/0003-wood.md": "",
}
OBSIDIAN = {".obsidian/app.json": '{"attachmentFolderPath": "big"}', ".gitignore": "big/", "big/a.mp4": ""}


def leads_to(load, text, files=()):
    archive = load(ARCHIVE | dict(files) | {"docs/hub.md": text})
    (reference,) = archive.references(archive.engram("docs/hub.md"))
    return reference.target.path if reference.target else reference.state


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[pump v4.2]]", "gear/Pump v4.2.md"),
        ("[[The Pump#^block|it]]", "gear/Pump v4.2.md"),
        ("> [!note]\n> ![[ the-pump ]]", "gear/Pump v4.2.md"),
        ("[[m-2: Kiln]]", "gear/kiln.md"),
        ("| a |\n|-|\n| [[Ofen\\|it]] |", "gear/kiln.md"),
        ("---\nup: '[[kiln]]'\n---\n", "gear/kiln.md"),
        ("[[gear/big-kiln]]", "gear/kiln.md"),
        ("[[memory://studio/gear/big-kiln]]", "gear/kiln.md"),
        ("[[fire]]\n\n[fire]: ../gear/kiln.md", "gear/kiln.md"),
        ("[[GRÜN]]", "Gru\u0308n.md"),
        ("[[broken]]", "broken.md"),
        ("[[user-is-a-potter]]", "memory/user_role.md"),
        ("Supersedes ADR-3", "adr/0003-wood.md"),
        ("[[#Top]]", "docs/hub.md"),
        ("![[pot.png|100]]", "file"),
        ("![[gone.png]]", "missing-file"),
        ("[[Gone]]", "missing-note"),
        ("[[other::note]]", "unchecked"),
        ("x[[1]]", "unchecked"),
        ("[a](../gear/Pump%20v4.2.md#top)", "gear/Pump v4.2.md"),
        ("[a](/gear/kiln.md)", "gear/kiln.md"),
        ("[a](../gear/kiln.html)", "gear/kiln.md"),
        ("[a](../gear/kiln.md:12)", "gear/kiln.md"),
        ("[a](../gear/)", "gear/index.md"),
        ("![a](../img/pot.png?raw=true)", "file"),
        ("[a](kiln.md)", "missing-note"),
        ("[a](/gear/gone.md)", "missing-note"),
        ("[a](LICENSE)", "missing-file"),
        ("[a](../../outside.md)", "unchecked"),
        ("[a](/home/ida/a.md)", "unchecked"),
        ("[a](@site/docs/a.md)", "unchecked"),
    ],
)
def test_without_a_known_tool(load, text, expected):
    assert leads_to(load, text) == expected


@pytest.mark.parametrize(
    ("files", "text", "expected"),
    [
        (OBSIDIAN, "[a](kiln.md)", "gear/kiln.md"),
        (OBSIDIAN, "![[a.mp4]]", "file"),
        ({"logseq/config.edn": ""}, "[[Jan 1st, 2026]]", "unchecked"),
        ({"logseq/config.edn": "", "pages/a___b.md": ""}, "[[a/b]]", "pages/a___b.md"),
        ({"pages/p.md": "title:: Glaze\nalias:: [[Glasur]], Coat\n"}, "[[Glasur]]", "pages/p.md"),
        ({"dendron.yml": "", "a.b.md": ""}, "[[the label|a.b]]", "a.b.md"),
        ({"dendron.yml": "", "a.b.md": ""}, "[[dendron://vault/a.b]]", "a.b.md"),
        ({"mkdocs.yml": ""}, "[a](../sibling/)", "unchecked"),
        ({"mkdocs.yml": ""}, "[a](gone.md)", "missing-note"),
        ({"docusaurus.config.ts": ""}, "[a](gear/kiln.md)", "gear/kiln.md"),
        ({".engramlint.yaml": "exclude: [gear]"}, "[[kiln]]", "file"),
        ({"old/hub.md": ""}, "- supersedes [[hub]]", "old/hub.md"),
    ],
)
def test_with_a_tool(load, files, text, expected):
    assert leads_to(load, text, files) == expected


@pytest.mark.parametrize(
    ("head", "has_begun"),
    [("status: accepted", True), ("status: proposed", False), ("start_date: 2999-01-01", False)],
)
def test_a_successor_must_hold(load, head, has_begun):
    archive = load({"old.md": "", "new.md": f"---\n{head}\nsupersedes: old\n---\n"})
    (supersession,) = archive.successors(archive.engram("old.md"))
    assert supersession.has_begun(date(2026, 12, 25)) == has_begun
