"""Which files are read, and to which domain each belongs."""

import os
import sys
from datetime import date

import pytest

from engramlint.archive.patterns import Patterns

MANIFEST = "---\ntitle: The Studio\n---\n"
posix = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links and FIFOs")


def paths(archive):
    return [engram.path for engram in archive.engrams]


def empty(*names):
    return dict.fromkeys(names, "")


def test_ignored_and_hidden_files_outside_git(load):
    files = empty("a.MD", "b.markdown", "c.txt", "out/a.md", "x/t.md", "x/keep.md", ".trash/a.md")
    files |= empty("node_modules/a.md", "logseq/bak/a.md", ".serena/memories/a.md")
    files |= {".gitignore": "\ufeffout/\r\n", "x/.gitignore": "*.md\n!keep.md"}
    assert paths(load(files)) == [".serena/memories/a.md", "a.MD", "b.markdown", "x/keep.md"]


@pytest.mark.parametrize(
    ("asked", "found"),
    [(".claude", [".claude/m/a.md"]), ("out", ["out/a.md", "out/b.md"]), ("out/a.md", ["out/a.md"])],
)
def test_a_path_that_is_asked_for_is_read(load, asked, found):
    files = empty(".engramlint.yaml", ".claude/m/a.md", "out/a.md", "out/b.md") | {".gitignore": "out"}
    assert paths(load(files, asked)) == found


def test_the_repository_s_ignores_reach_an_archive_inside_it(vault, load):
    vault.git("init")
    files = empty("docs/.engramlint.yaml", "docs/a.md", "docs/b.md", "docs/c.md")
    files |= {".gitignore": "/docs/b.md", ".git/info/exclude": "c.md"}
    assert paths(load(files, "docs")) == ["a.md"]


def test_patterns_agree_with_git(vault):
    names = ["a", "ab.md", "b a", "[a]", "!a", "#a", "c1"]
    files = [f"{folder}{name}" for folder in ("", "d/", "d/e/", "x/d/", "ba/a1/") for name in names]
    vault.write(empty(*files)).git("init")
    for lines in [
        *(["*.md"], ["/a"], ["d/"], ["/d"], ["d/a"], ["**/d/a"], ["d/**"], ["d/**/a"], ["d/*"], ["a/"]),
        *(["*", "!*/", "!*.md"], ["d", "!d/a"], ["d/**", "!d/a"], ["*a*/*1/"], ["**/e/**"], ["?"], ["**"]),
        *(["[a-b]*"], ["[!a-c]a"], ["c[[:digit:]]"], ["\\[a]"], ["[a"], ["\\!a"], ["#a"], ["\\#a"], ["a  "]),
        *(["a**"], ["*/a"], ["d/**/"], ["/"], ["a\\"], ["[]a[]a]"]),
    ]:
        vault.write({".git/info/exclude": "\n".join(lines)})
        kept = vault.git("ls-files", "--others", "--exclude-standard", "-z").stdout.split("\0")[:-1]
        patterns = Patterns(lines)
        assert sorted(file for file in files if not patterns.match_file(file)) == sorted(kept), lines


@pytest.mark.parametrize(
    ("pattern", "path"), [("*a" * 40 + "*b", "a" * 250), ("**/*a*/" * 30 + "b", "aaaa/" * 80 + "c")]
)
def test_patterns_do_not_backtrack(pattern, path):
    assert not Patterns([pattern]).match_file(path)


@posix
def test_links_and_special_files(vault, load, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret.md").write_text("secret")
    vault.write({"a.md": "", ".env": "secret", ".gitignore": ".env", ".agents/b.md": "shared"})
    targets = {"twin.md": "a.md", "out.md": "../outside/secret.md", "env.md": ".env", "loop.md": "loop.md"}
    for name, target in (targets | {"b.md": ".agents/b.md", "up": "../outside", "self": "."}).items():
        os.symlink(target, name)
    os.mkfifo("pipe.md")
    archive = load()
    assert {engram.path: engram.content for engram in archive.engrams if engram.readable} == {
        "a.md": b"",
        "b.md": b"shared",
    }
    assert paths(archive) == ["a.md", "b.md", "env.md", "loop.md", "out.md", "pipe.md"]
    assert [path for path, _ in archive.remarks] == ["up"]
    assert archive.exists("up/secret.md") == archive.exists("up/absent.md")


def test_an_unreadable_folder_is_reported(load, monkeypatch):
    scandir = os.scandir

    def refusing(path):
        # Permissions do not stop root, who often runs CI.
        if str(path).endswith("locked/"):
            raise PermissionError
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    archive = load(empty("a.md", "locked/b.md"))
    assert [(engram.path, engram.readable) for engram in archive.engrams] == [
        ("a.md", True),
        ("locked/", False),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_that_is_not_utf8(vault):
    vault.write({os.fsdecode(b"gr\xfcn.md"): "[[Gone]]"})
    assert [code for code, _, _ in vault.places()] == ["V102"]


def test_an_oversized_gitignore_is_named(load):
    archive = load({"a.md": "", ".gitignore": "a.md\n" * 30_000})
    assert (paths(archive), archive.remarks[0][0]) == (["a.md"], ".gitignore")


def test_domains(load):
    files = empty("a/docs/MANIFEST.md", "b/docs/MANIFEST.md", "shop/MANIFEST.md", "old/MANIFEST.md", "x.md")
    files |= {"c/MANIFEST.md": "---\ndomain_name: clay\n---\n", ".engramlint.yaml": "exclude: [old/**]"}
    assert [(domain.name, domain.profile.name) for domain in load(files).domains] == [
        *((name, "crystalline") for name in ("a-docs", "b-docs", "clay", "shop")),
        ("default", "notes"),
    ]


def test_listed_domains(load):
    archive = load(empty("archive/a.md", "b.md") | {".engramlint.yaml": "domains: [archive]"})
    assert [(engram.address, engram.is_history) for engram in archive.engrams] == [
        ("archive/a", False),
        ("default/b", False),
    ]


@pytest.mark.parametrize(("name", "address"), [("MANIFEST.md", "the-studio/x/a"), ("b.md", "default/x/a")])
def test_addresses_do_not_depend_on_the_checkout_s_name(load, name, address):
    for checkout in ("one", "templates"):
        engram = load({f"{checkout}/{name}": MANIFEST, f"{checkout}/x/a.md": ""}, checkout).engram("x/a.md")
        assert (engram.address, engram.is_template) == (address, False)


def test_obsidian_names_its_template_folders(load):
    files = empty("v/Meta/Forms/a.md", "v/Snippets/a.md", "v/Meta/a.md", "v/x/Snippets/a.md")
    files["v/.obsidian/templates.json"] = '{"folder": "Meta/Forms"}'
    files["v/.obsidian/plugins/templater-obsidian/data.json"] = '{"templates_folder": "Snippets"}'
    templates = [engram.path for engram in load(files).engrams if engram.is_template]
    assert templates == ["v/Meta/Forms/a.md", "v/Snippets/a.md"]


def test_users_extend_the_tables(load):
    settings = (
        "statuses: {retired: [On Ice, pending]}\nkeys: {valid_to: [Best Before], none: [end_date]}\n"
        "relations: {supersedes: [takes over from], none: [successor]}\n"
        "folders: {history: [work/old], none: [journal], hidden: [.notes], skipped: [build]}\n"
    )
    files = empty("work/old/a.md", "old/a.md", "journal/a.md", ".notes/a.md", "build/a.md")
    files["a.md"] = "---\nstatus: on ice\nbest_before: 2026-01-31\n---\nTakes over from [[b]]"
    files["b.md"] = "---\nstatus: pending\nend_date: 2026-01-31\nsuccessor: a\n---\n"
    archive = load(files | {".engramlint.yaml": settings})
    a, b = archive.engram("a.md"), archive.engram("b.md")
    assert (a.is_retired, a.valid_to.date, a.links[0].relation) == (True, date(2026, 1, 31), "supersedes")
    assert (b.is_retired, b.valid_to, b.links) == (True, None, ())
    assert [engram.path for engram in archive.engrams if engram.is_history] == ["work/old/a.md"]
    assert archive.engram(".notes/a.md") and not archive.engram("build/a.md")


def test_file_dates_come_from_git(vault, load, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-05-06T12:00:00Z")
    vault.write(empty("docs/.engramlint.yaml", "docs/ä b.md", "docs/edited.md")).commit()
    archive = load({"docs/edited.md": "new"}, "docs")
    assert archive.modified("ä b.md") == date(2020, 5, 6) < archive.modified("edited.md")
