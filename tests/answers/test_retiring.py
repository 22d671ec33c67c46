import tempfile
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TODAY

from engramlint.answers.retiring import plan_supersession
from engramlint.engine.workspace import open_workspace

FRIDAY, ORDERING = "shops/capsule-corp-books-by-friday.md", "shops/capsule-corp-books-ordering-in.md"


def supersede(vault, old, new, *arguments):
    return vault.run(
        "supersede", old, "--by", new, "--today", TODAY, *(arguments or ("--until", "2026-02-28"))
    )


def ids(vault):
    return {finding["id"] for finding in vault.findings()}


def test_the_whole_retirement_is_done_at_once(shelf):
    before, new = ids(shelf), shelf.read(ORDERING)
    result = supersede(shelf, FRIDAY, ORDERING)
    old = shelf.read(FRIDAY)
    assert "\nstatus: superseded\nvalid_to: 2026-02-28\n" in old
    assert "\nevolve_ack: { rule: V010, scope: " in old
    assert old.endswith(
        "- see_also [[Presents for readers]]\n- superseded_by [[Capsule Corp Books: ordering in]]\n"
    )
    assert shelf.read(ORDERING) == new + "- supersedes [[Capsule Corp Books: by Friday]]\n"
    assert "The manga is downstairs" in result.err
    assert ids(shelf) <= before
    assert "nothing to change" in supersede(shelf, FRIDAY, ORDERING).err
    assert shelf.read(FRIDAY) == old


def test_a_link_into_another_domain_gets_its_prefix(shelf):
    before = ids(shelf)
    supersede(shelf, FRIDAY, "books/book-club.md")
    assert shelf.read(FRIDAY).endswith("- superseded_by [[books:Book club]]\n")
    assert ids(shelf) <= before


CONVENTIONS = {
    "nygard": (
        {
            "0001-a.md": "# 1. A\n\n## Status\n\nAccepted\n\n## Context\n",
            "0002-b.md": "# 2. B\n\n## Status\n\nAccepted\n\n## Context\n",
        },
        "# 1. A\n\n## Status\n\nSuperseded by [2. B](0002-b.md) (valid until 2026-02-28)\n\n## Context\n",
        "# 2. B\n\n## Status\n\nAccepted\n\nSupersedes [1. A](0001-a.md)\n\n## Context\n",
    ),
    "madr": (
        {
            "0001-a.md": '---\nstatus: "accepted"\n---\n# A\n',
            "0002-b.md": "---\nstatus: accepted\n---\n# B\n",
        },
        '---\nstatus: "superseded by ADR-0002"\nvalid_to: 2026-02-28\n---\n# A\n',
        "---\nstatus: accepted\nsupersedes: ADR-0001\n---\n# B\n",
    ),
    "labels": (
        {
            "a.md": "# A\n\n* **Status:** ✅ ACCEPTED\n* Date: x\n",
            "b c.md": "# B\n\n* **Status:** Accepted\n* Date: y\n",
        },
        "# A\n\n* **Status:** SUPERSEDED by [B](b%20c.md) (valid until 2026-02-28)\n* Date: x\n",
        "# B\n\n* **Status:** Accepted\n* **Supersedes:** [A](a.md)\n* Date: y\n",
    ),
    "german": (
        {"a.md": "# A\n\n## Status\n\n**Akzeptiert**\n", "b.md": "# B\n"},
        "# A\n\n## Status\n\n**Ersetzt durch [B](b.md) (gültig bis 2026-02-28)**\n",
        "# B\n\nSupersedes [A](a.md).\n",
    ),
    "partly": (
        {"a.md": "# A\n\nStatus: Partly superseded\n", "b.md": "# B\n"},
        "# A\n\nStatus: Superseded by [B](b.md) (valid until 2026-02-28)\n",
        "# B\n\nSupersedes [A](a.md).\n",
    ),
    "own keys": (
        {
            "a.md": "---\nStatus: [Active]\nvalid_until: never\nreplaced_by:\n---\n[[b]]\n",
            "b.md": "---\nreplaces: []\n---\n",
        },
        '---\nStatus: [Superseded]\nvalid_until: 2026-02-28\nreplaced_by: "[[b]]"\n---\n[[b]]\n',
        '---\nreplaces: ["[[a]]"]\n---\n',
    ),
    "bare": (
        {"a.md": "Text", "b.md": "Text"},
        "---\nstatus: superseded\nvalid_to: 2026-02-28\nsuperseded_by: b.md\n---\nText",
        "Text\n\nSupersedes [a](a.md).",
    ),
    "one title": (
        {
            "a.md": "---\ntitle: T\npermalink: x\n---\n- see [[b]]\n",
            "b.md": "---\ntitle: T\npermalink: y\n---\n- [fact] One\n",
        },
        "---\ntitle: T\npermalink: x\nstatus: superseded\nvalid_to: 2026-02-28\n---\n"
        "- see [[b]]\n- superseded_by [[b]]\n",
        "---\ntitle: T\npermalink: y\n---\n- [fact] One\n\n- supersedes [[a]]\n",
    ),
}


@pytest.mark.parametrize(("files", "old", "new"), CONVENTIONS.values(), ids=CONVENTIONS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_file_keeps_its_convention(vault, files, old, new, newline):
    if not any("\n" in text for text in files.values()):
        newline = "\n"
    before = ids(vault.write({name: text.replace("\n", newline) for name, text in files.items()}))
    assert supersede(vault, *files).status == 0
    assert [vault.read(name) for name in files] == [old.replace("\n", newline), new.replace("\n", newline)]
    assert ids(vault) <= before
    assert "nothing to change" in supersede(vault, *files).err


def test_what_a_status_said_besides_its_word_is_kept(vault):
    vault.write(
        {
            "adr/0001-a.md": "---\nstatus: superseded by ADR-0002\n---\n",
            "adr/0002-b.md": "---\nstatus: accepted; supersedes ADR-0001\n---\n",
            "adr/0003-c.md": "---\nstatus: accepted\n---\n",
        }
    )
    supersede(vault, "adr/0002-b.md", "adr/0003-c.md")
    assert "superseded by ADR-0003; was: accepted; supersedes ADR-0001" in vault.read("adr/0002-b.md")
    assert vault.findings() == []


def test_a_reason_that_moves_an_adrs_title_is_pointed_out(vault):
    vault.write(dict.fromkeys(("0001-a.md", "0002-b.md"), "# 1. A\n\n## Status\n\nAccepted\n"))
    assert "its title has left line 1" in vault.run("retire", "0001-a.md", "--note", "gone").err
    assert (vault.run("retire", "0002-b.md").err, vault.read("0002-b.md")[0]) == ("", "#")


def test_links_to_the_old_note_are_reported_and_moved_on_request(vault):
    vault.write({"a.md": "# A\n", "b.md": "# B\n", "c.md": "See [[a|the shop]] and [it](./a.md).\n"})
    assert "c.md:1: V101" in supersede(vault, "a.md", "b.md").err
    assert supersede(vault, "a.md", "b.md", "--relink").status == 0
    assert vault.read("c.md") == "See [[b|the shop]] and [it](./b.md).\n"
    assert vault.findings() == []


def test_the_last_day_comes_from_the_successor_and_is_never_invented(vault):
    vault.write(
        {
            "a.md": "---\nstart_date: 2026-01-01\n---\n",
            "b.md": "---\nvalid_from: 2026-03-01\n---\n",
            "c.md": "",
        }
    )
    assert "give its last day with --until" in supersede(vault, "a.md", "c.md", "--dry-run").err
    assert "cannot end on 2025-12-31" in supersede(vault, "a.md", "b.md", "--until", "2025-12-31").err
    supersede(vault, "a.md", "b.md", "--note", "moved")
    assert "start_date: 2026-01-01\nend_date: 2026-02-28\n" in vault.read("a.md")


def test_a_note_can_hold_for_one_day_but_not_for_none(vault):
    vault.write(dict.fromkeys(("a.md", "b.md"), "---\nvalid_from: 2026-03-01\n---\n"))
    assert "give its last day with --until" in supersede(vault, "a.md", "b.md", "--dry-run").err
    assert supersede(vault, "a.md", "b.md", "--until", "2026-03-01").status == 0


def test_a_last_day_in_the_status_can_be_corrected(vault):
    vault.write({"a.md": "# A\n\nStatus: Deprecated\n"})
    for day in ("2026-01-31", "2026-02-28"):
        vault.run("retire", "a.md", "--until", day)
        assert vault.read("a.md") == f"# A\n\nStatus: Deprecated (valid until {day})\n"


def test_a_circle_is_refused(vault):
    vault.write({"a.md": "- supersedes [[b]]\n", "b.md": "- supersedes [[c]]\n", "c.md": ""})
    assert "is the later note" in supersede(vault, "a.md", "c.md").err
    assert "cannot supersede itself" in supersede(vault, "a.md", "a.md").err


def test_outside_git_the_current_folder_is_the_archive(vault):
    vault.write({"x/a.md": "# A\n", "y/b.md": "# B\n"})
    assert supersede(vault, "x/a.md", "y/b.md").status == 0
    assert vault.findings() == []


def test_retiring_removes_acknowledgments_that_it_leaves_unused(shelf):
    lending = "books/lending-books.md"
    assert "rule: V302" in shelf.read(lending)
    result = shelf.run("retire", "books/what-mira-can-borrow.md", "--today", TODAY)
    assert "Mira is the one exception" in result.err
    assert "evolve_ack" not in shelf.read(lending)
    assert "\nstatus: deprecated\nrecorded_at" in shelf.read("books/what-mira-can-borrow.md")


def test_retire_answers_an_expired_window_and_a_missing_successor(vault):
    vault.write({"a.md": "---\nexpires: 2026-01-01\n---\n", "b.md": "# B\n\nStatus: Superseded\n"})
    assert [code for code, _, _ in vault.places()] == ["V001", "V004"]
    assert "does not retire" in vault.run("retire", "a.md", "--status", "stable").err
    vault.run("retire", "a.md", "--status", "archived")
    vault.run("retire", "b.md")
    assert vault.read("a.md") == "---\nexpires: 2026-01-01\nstatus: archived\n---\n"
    assert vault.read("b.md") == "# B\n\nStatus: Deprecated\n"
    assert vault.findings() == []


PIECES = [
    "```",
    "~~~",
    "- ",
    "[[",
    "]]",
    "[a] b",
    "<!--",
    "%%",
    "# ",
    "> ",
    "|",
    "\n",
    "\n\n",
    "    ",
    "---",
    "é😀",
]
BODIES = st.text(st.characters(exclude_categories=["Cc", "Cs"])) | st.lists(st.sampled_from(PIECES)).map(
    "".join
)


@settings(max_examples=60)
@given(BODIES, BODIES, st.text(min_size=1).filter(str.strip), st.sampled_from(["notes", "crystalline"]))
def test_any_text_survives_a_supersession(old_body, new_body, note, profile):
    bodies = {"a.md": f"Old\n{old_body}", "b.md": f"New\n{new_body}"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".engramlint.yaml").write_text(f"profile: {profile}\n")
        for name, body in bodies.items():
            Path(folder, name).write_bytes(f"---\nstatus: stable # kept\n---\n{body}".encode())
        archive = open_workspace(folder).load(use_cache=False)
        change = plan_supersession(archive, *archive.engrams, date(2026, 2, 28), by="bot/1", note=note)
    old, new = change.applied_to(archive).engrams
    assert old.lines[1] == "status: superseded # kept"
    assert note.strip() in (*(entry.note for entry in old.acknowledgments), *logged_reasons(old))
    for engram in (old, new):
        added = (
            line for line in engram.body.split("\n") if line.startswith(("- supersedes ", "- superseded_by "))
        )
        link = next(added, None)
        without_link = [
            engram.body.replace(form, "", 1) for form in (f"\n\n{link}", f"\n{link}", f"\n{link}\n\n")
        ]
        assert bodies[engram.path] in without_link


def logged_reasons(engram):
    log = engram.frontmatter.values.get("evolve_log")
    return [entry.text_of("reason") for entry in log.items] if log else []
