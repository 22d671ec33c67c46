import pytest
from support import TODAY

TEXT = "".join(f"Line {number} of a note that git can recognize.\n" for number in range(9))


def fix(vault, *flags):
    """Also shows that a second pass changes nothing."""
    arguments = ("check", "--today", TODAY, "--fix", *flags)
    result = vault.run(*arguments)
    once = {path: path.read_bytes() for path in vault.root.rglob("*.md")}
    vault.run(*arguments)
    assert {path: path.read_bytes() for path in once} == once
    return result


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('[a](b.md#top "Title") `[a](b.md)`', '[a](new%20home/b.md#top "Title") `[a](b.md)`'),
        ("[a](<./b.md>)", "[a](<./new home/b.md>)"),
        ("[a long\r\nlabel](b.md)", "[a long\r\nlabel](new%20home/b.md)"),
        ("[a][x] [b][x]\n\n[x]: b.md", "[a][x] [b][x]\n\n[x]: new%20home/b.md"),
        ("😀 [[old/b#Top|label]] ![[old/b]]", "😀 [[new home/b#Top|label]] ![[new home/b]]"),
        ("---\nsee: '[[old/b]]'\n---", "---\nsee: '[[new home/b]]'\n---"),
    ],
)
def test_a_moved_file_is_relinked(vault, before, after):
    vault.write({"a.md": f"{before}\n", "new home/b.md": "# Top\n"})
    fix(vault)
    assert vault.read("a.md") == f"{after}\n"
    assert vault.findings() == []


def test_gits_renames_are_followed_through_a_chain(vault):
    vault.write({"a.md": "[x](first.md) [[first]]\n", "first.md": TEXT}).commit()
    vault.git("mv", "first.md", "second.md")
    vault.commit().git("mv", "second.md", "third.md")
    fix(vault)
    assert vault.read("a.md") == "[x](third.md) [[third]]\n"


def test_a_note_that_moved_away_from_its_neighbour_finds_it_again(vault):
    vault.write({"x/a.md": f"{TEXT}[b](b.md)\n", "x/b.md": "", "y/b.md": "other"}).commit()
    vault.git("mv", "x/a.md", "a.md")
    fix(vault)
    assert vault.read("a.md") == f"{TEXT}[b](x/b.md)\n"


def test_guesses_need_unsafe_fixes(vault):
    files = {
        "a.md": "[[Deployment checklst]]\n",
        "deployment-checklist.md": "# Deployment checklist\n",
        "new.md": "---\nvalid_from: 2026-03-01\nsupersedes: old.md\n---\n",
        "old.md": "---\nstatus: active\n---\n",
    }
    assert "--unsafe-fixes" in fix(vault.write(files)).err
    assert {name: vault.read(name) for name in files} == files
    fix(vault, "--unsafe-fixes")
    assert vault.read("a.md") == "[[deployment-checklist]]\n"
    assert "status: superseded\n" in vault.read("old.md")
    assert "valid_to: 2026-02-28\n" in vault.read("old.md")
    assert vault.findings() == []


def test_a_back_link_that_a_mended_link_calls_for_is_added_in_the_same_pass(vault):
    vault.write(
        {"a.md": "## Status\n\nSuperseded by [B](b.md)\n", "x/b.md": "# B\n\n## Status\n\nAccepted\n"}
    )
    vault.write({"c.md": "# C\n\nSupersedes [D](d.md)\n", "x/d.md": "# D\n\nStatus: Deprecated\n"})
    fix(vault)
    assert vault.read("x/d.md") == "# D\n\nStatus: Deprecated\nSuperseded by: [C](../c.md)\n"


def test_crystallines_back_link_and_repeated_links(shelf):
    club, hosting = "books/book-club.md", "books/hosting-the-club.md"
    shelf.write(
        {
            club: shelf.read(club)
            + "- summarizes [[Hosting the club]]\n\n[a](x/my-e-reader.md) [b](x/my-e-reader.md)\n"
        }
    )
    before = shelf.read(hosting)
    fix(shelf)
    assert shelf.read(hosting) == before + "- summarized_by [[Book club]]\n"
    assert shelf.read(club).endswith("[a](my-e-reader.md) [b](my-e-reader.md)\n")


def test_a_read_only_note_does_not_stop_the_other_fixes(vault):
    vault.write({"a.md": "[b](b.md)\n", "c.md": "[b](b.md)\n", "x/b.md": ""})
    (vault.root / "a.md").chmod(0o444)
    assert "a.md is read-only" in fix(vault).err
    assert (vault.read("a.md"), vault.read("c.md")) == ("[b](b.md)\n", "[b](x/b.md)\n")


def test_the_offered_answers_run_from_a_subfolder(vault, monkeypatch):
    vault.write({"x/-a.md": "---\nvalid_to: 2026-01-01\n---\n", "y/c.md": "[b](b.md)\n", "b.md": ""}).commit()
    monkeypatch.chdir("x")
    findings = vault.findings("..")
    assert len(findings) == 2
    for finding in findings:
        assert vault.run(*finding["answers"][0]["arguments"]).status == 0
    assert vault.findings("..") == []
