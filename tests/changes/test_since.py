"""`check --since`."""

import pytest

OLD = "# Old\n\nSee [[Nowhere]].\n"


@pytest.fixture
def branch(vault):
    """`main` has mended its old link since the branch left it."""
    vault.write({"old.md": OLD}).commit().git("branch", "topic")
    vault.write({"old.md": "# Old\n"}).commit().git("switch", "topic")
    return vault.write({"new.md": "[[Missing]]\n"}).commit()


def test_the_work_tree_is_compared_with_the_merge_base(branch):
    branch.write({"untracked.md": "[[Gone]]\n"})
    assert branch.places("--since", "main") == [("V102", "new.md", 1), ("V102", "untracked.md", 1)]


def test_a_move_that_git_was_not_told_of(branch):
    (branch.root / "old.md").unlink()
    branch.write({"deep/moved.md": OLD + "\nMore.\n"})
    assert branch.places("--since", "main") == [("V102", "new.md", 1)]


def test_a_tracked_but_ignored_note_is_hidden_on_both_sides(vault):
    vault.write({"x.md": "# The title\n", "a.md": "[[The title]]\n"}).commit()
    vault.write({".gitignore": "x.md\n"}).commit()
    assert vault.places() == [("V102", "a.md", 1)]
    assert vault.places("--since", "HEAD") == []


@pytest.mark.parametrize("revision", ["origin/nothing", "--output=stolen", "^main", ""])
def test_an_unknown_revision(branch, revision):
    result = branch.run("check", f"--since={revision}")
    assert (result.status, "is not a commit in this clone" in result.err) == (2, True)
    assert not (branch.root / "stolen").exists()


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_is_told_what_to_fetch(branch, monkeypatch, branches):
    branch.git("clone", "--depth=1", branches, branch.root.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    result = branch.run("check", "--since", "origin/main")
    assert result.status == 2
    assert "git fetch --unshallow" in result.err and "fetch-depth: 0" in result.err
    assert branch.places("--staged") == []


def test_unrelated_histories(branch):
    branch.git("switch", "--orphan", "other")
    assert "share no history" in branch.commit().run("check", "--since", "main").err
