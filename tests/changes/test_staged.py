"""`check --staged`, in real repositories."""

import os

import pytest

OLD = "# Old\n\nSee [[Nowhere]] and [the plan](plan.md).\n"
NEW = "# New\n\nSee [[Missing]].\n"
RETIRED = "---\nstatus: deprecated\n---\n# {}\n"


@pytest.fixture
def repo(vault):
    return vault.write({"old.md": OLD, "plan.md": "# Plan\n"}).commit()


def staged(vault, *arguments):
    vault.git("add", "--all")
    return vault.places("--staged", *arguments)


def test_only_the_new_finding_is_reported_and_the_old_are_counted(repo):
    assert staged(repo.write({"new.md": NEW})) == [("V102", "new.md", 3)]
    result = repo.run("check", "--staged")
    assert result.status == 1
    assert "not reported: 1 finding already in HEAD" in result.err


def test_nothing_staged_is_nothing_new(repo):
    assert repo.run("check", "--staged").status == 0


def test_moved_lines_are_not_new(repo):
    assert staged(repo.write({"old.md": OLD.replace("See", "More.\n\nDo see")})) == []


def test_a_second_like_link_is_new_and_shown_on_its_own_line(repo):
    repo.write({"old.md": OLD.replace("See", "Also [[Nowhere]].\n\nSee")})
    assert staged(repo) == [("V102", "old.md", 3)]


def test_a_deletion_breaks_an_untouched_file_even_if_the_file_stays_on_disk(repo):
    repo.git("rm", "--cached", "plan.md")
    assert [finding["message"] for finding in repo.findings("--staged")] == ["`plan.md` does not exist"]


def test_a_new_title_breaks_a_link_in_an_untouched_note(repo):
    repo.write({"plan.md": "# Roadmap\n", "new.md": "[[Roadmap]]\n"}).commit()
    assert staged(repo.write({"plan.md": "# Outlook\n"})) == [("V102", "new.md", 1)]


def test_a_new_heading_breaks_a_link_in_an_untouched_note(repo):
    repo.write({"plan.md": "# Plan\n## Goals\n", "new.md": "[[Plan#Goals]]\n"}).commit()
    assert staged(repo.write({"plan.md": "# Plan\n## Aims\n"})) == [("L008", "new.md", 1)]


def test_unstaged_edits_and_untracked_notes_neither_add_nor_hide_findings(repo):
    repo.write({"new.md": NEW}).git("add", "new.md")
    repo.write({"new.md": "# New\n", "Missing.md": "# Missing\n[[Gone]]\n", "plan.md": "[[Unstaged]]\n"})
    assert repo.places("--staged") == [("V102", "new.md", 3)]


def test_intent_to_add_is_not_in_the_commit(repo):
    repo.write({"new.md": NEW, "Missing.md": "# Missing\n"}).git("add", "new.md")
    repo.git("add", "--intent-to-add", "Missing.md")
    assert repo.places("--staged") == [("V102", "new.md", 3)]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_that_git_does_not_look_at_is_read_from_the_index(repo, flag):
    repo.write({"new.md": NEW}).git("add", "new.md")
    repo.git("update-index", flag, "new.md")
    assert repo.write({"new.md": "# New\n"}).places("--staged") == [("V102", "new.md", 3)]


@pytest.mark.parametrize("option", ["--index-version=4", "--split-index"])
def test_other_index_formats(repo, option):
    repo.git("update-index", option)
    assert staged(repo.write({"Grüße aus Köln.md": NEW})) == [("V102", "Grüße aus Köln.md", 3)]


def test_a_link_to_an_ignored_file_holds(repo):
    files = {
        ".gitignore": "private/\n",
        "private/diary.md": "[[Gone]]\n",
        "new.md": "[d](private/diary.md)\n",
    }
    assert staged(repo.write(files)) == []


def test_the_staged_settings_count(repo):
    repo.write({"new.md": NEW, ".engramlint.yaml": "exclude: [drafts]\n"}).git("add", "--all")
    repo.write({".engramlint.yaml": "rules: {V102: off, not even: [valid\n"})
    assert repo.places("--staged") == [("V102", "new.md", 3)]


def test_untracked_settings_count_when_none_are_staged(repo):
    repo.write({"new.md": NEW}).git("add", "new.md")
    assert repo.write({".engramlint.yaml": "rules: {V102: off}\n"}).places("--staged") == []


@pytest.mark.parametrize("earlier", ["rules: {V102: off}\n", "not: [valid\n"])
def test_changed_settings_make_no_old_finding_new(repo, earlier):
    repo.write({".engramlint.yaml": earlier}).commit()
    assert staged(repo.write({".engramlint.yaml": "rules: {V102: error}\n"})) == []


def test_the_first_commit_is_all_new(vault):
    vault.write({"new.md": NEW}).git("init")
    assert staged(vault) == [("V102", "new.md", 3)]


def test_a_rename_keeps_old_findings_old_and_reports_what_it_breaks(repo):
    (repo.root / "deep").mkdir()
    repo.git("mv", "old.md", "deep/älter.md")
    assert [(f["path"], f["message"]) for f in repo.findings("--staged")] == [
        ("deep/älter.md", "`plan.md` does not exist")
    ]


def test_a_renamed_note_in_anothers_evidence(vault):
    vault.write({"a.md": "---\nstatus: stable\n---\nOld.\n", "b.md": "---\nsupersedes: '[[a]]'\n---\nNew.\n"})
    assert "V005" in [code for code, *_ in vault.commit().places()]
    vault.git("mv", "b.md", "successor.md")
    assert staged(vault) == []


def test_a_renamed_member_of_a_cycle(vault):
    note = "---\naliases: [{}]\nsupersedes: '[[{}]]'\n---\nText.\n"
    vault.write({"a.md": note.format("first", "second"), "b.md": note.format("second", "first")})
    assert "V011" in [code for code, *_ in vault.commit().places()]
    vault.git("mv", "a.md", "z.md")
    assert staged(vault) == []


def test_mending_part_of_a_finding_is_not_new_but_adding_to_it_is(vault):
    vault.write({f"{name}.md": RETIRED.format(name) for name in "abc"})
    vault.write({"n.md": "- depends_on [[a]]\n- depends_on [[b]]\n"}).commit()
    assert vault.places("--select", "V101") == [("V101", "n.md", 1)]
    assert staged(vault.write({"n.md": "- depends_on [[b]]\n"}), "--select", "V101") == []
    vault.write({"n.md": "- depends_on [[b]]\n- depends_on [[c]]\n"})
    assert staged(vault, "--select", "V101") == [("V101", "n.md", 1)]


def test_an_archive_in_a_subfolder_and_its_renaming(vault):
    vault.write({"notes/.engramlint.yaml": "", "notes/old.md": OLD, "outside.md": "# Missing\n"}).commit()
    assert staged(vault.write({"notes/new.md": NEW}), "notes") == [("V102", "notes/new.md", 3)]
    vault.git("mv", "notes", "wiki")
    assert staged(vault, "wiki") == [("V102", "wiki/new.md", 3)]


def test_a_merge_reports_what_neither_side_had(repo):
    repo.git("switch", "--create", "side")
    repo.write({"theirs.md": NEW + "\n[o](old.md)\n"}).commit().git("switch", "main")
    repo.git("mv", "old.md", "ours.md")
    repo.commit().git("merge", "--no-commit", "side")
    assert repo.places("--staged") == [("V102", "theirs.md", 5)]


def test_an_open_conflict_is_named(repo):
    repo.git("switch", "--create", "side")
    repo.write({"plan.md": "theirs\n"}).commit().git("switch", "main")
    repo.write({"plan.md": "ours\n"}).commit().git("merge", "side", check=False)
    result = repo.run("check", "--staged")
    assert (result.status, "plan.md has a merge conflict" in result.err) == (2, True)


def test_notes_in_a_submodule_can_be_linked(repo):
    repo.write({"shared/inner.md": "# Inner\n[[Gone]]\n"})
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        repo.git("-C", "shared", *arguments)
    repo.commit().write({"new.md": "[[Inner]]\n"})
    assert staged(repo) == []
    assert repo.places("--since", "HEAD") == []


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_symbolic_links_are_read_as_in_the_work_tree(repo):
    (repo.root.parent / "secret.md").write_text("[[Secret]]\n")
    (repo.root / "out.md").symlink_to("../secret.md")
    (repo.root / "twin.md").symlink_to("old.md")
    assert staged(repo) == [("E001", "out.md", 1)]


def test_a_staged_file_over_the_limit(repo):
    repo.write({"big.md": "x" * 5_000_000}).git("add", "big.md")
    (finding,) = repo.write({"big.md": "small\n"}).findings("--staged")
    assert "over the limit" in finding["message"]


def test_outside_git(vault):
    result = vault.write({"a.md": NEW}).run("check", "--staged")
    assert (result.status, "is not in a git repository" in result.err) == (2, True)


def test_removing_the_first_of_three_copies_leaves_nothing_new(vault):
    text = " ".join(f"word{number}" for number in range(200))
    vault.write({f"{name}.md": f"{text}\n" for name in ("apples", "boats", "cellos")}).commit()
    assert vault.places("--select", "V201") == [("V201", "apples.md", 1)]
    vault.git("rm", "apples.md")
    assert staged(vault, "--select", "V201") == []


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_link_does_not_open_an_ignored_secret(repo):
    repo.write({".gitignore": ".env\n", ".env": "KEY=[[secret]]\n"})
    (repo.root / "leak.md").symlink_to(".env")
    assert staged(repo) == [("E001", "leak.md", 1)]
