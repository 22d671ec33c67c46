from support import TODAY

BODY = "".join(f"Line {number} of a note that git can recognize.\n" for number in range(20))


def note(head):
    return f"---\n{head}\n---\n{BODY}"


def trail(vault, path):
    changes = vault.run("history", path, "--format", "json").json["changes"]
    return [(change["field"], change["old"], change["new"], change["why"]) for change in changes]


def test_changes_are_followed_across_renames_with_their_reasons(vault):
    vault.write({"a ü.md": note("status: draft\nconfidence: 0.9"), "new.md": "# New\n"}).commit(
        "Write it down"
    )
    vault.write({"a ü.md": note("status: stable\nconfidence: 0.7\nvalid_to: 2026-01-01")}).commit("Agree")
    vault.run("ack", vault.findings()[0]["id"], "--note", "still useful", "--today", TODAY)
    vault.commit("Acknowledge").git("mv", "a ü.md", "b.md")
    vault.commit("Rename")
    vault.run(
        "supersede", "b.md", "--by", "new.md", "--until", "2025-12-01", "--note", "moved", "--today", TODAY
    )
    assert trail(vault, "b.md") == [
        ("file", None, "a ü.md", "Write it down"),
        ("status", None, "draft", "Write it down"),
        ("confidence", None, "0.9", "Write it down"),
        ("status", "draft", "stable", "Agree"),
        ("valid_to", None, "2026-01-01", "Agree"),
        ("confidence", "0.9", "0.7", "Agree"),
        ("acknowledgment", None, "V001 (2026-01-01)", "still useful"),
        ("file", "a ü.md", "b.md", "Rename"),
        ("status", "stable", "superseded", "moved"),
        ("valid_to", "2026-01-01", "2025-12-01", "moved"),
        ("superseded_by", None, "new.md", "moved"),
        ("acknowledgment", "V001 (2026-01-01)", None, ""),
    ]
    text = vault.run("history", "b.md").out
    assert "  Ida  " in text
    assert "not committed yet\n  status: stable → superseded\n" in text


def test_a_similar_notes_past_is_not_borrowed(vault):
    vault.write({"a.md": note("status: draft")}).commit("First")
    vault.write({"b.md": note("status: stable")}).commit("Second")
    assert trail(vault, "b.md") == [("file", None, "b.md", "Second"), ("status", None, "stable", "Second")]


def test_a_broken_version_is_said_and_passed_over(vault):
    for head in ("status: draft", "status: [", "status: stable"):
        vault.write({"a.md": note(head)}).commit(head)
    assert trail(vault, "a.md")[2:] == [("status", "draft", "stable", "status: stable")]
    assert "could not be read" in vault.run("history", "a.md").err


def test_what_a_merge_decided_is_shown(vault):
    vault.write({"a.md": note("status: draft")}).commit("Start").git("branch", "side")
    vault.write({"a.md": note("status: stable")}).commit("Main").git("switch", "side")
    vault.write({"a.md": note("status: rejected")}).commit("Side").git("switch", "main")
    vault.git("merge", "side", check=False)
    vault.write({"a.md": note("status: archived")}).commit("Merge")
    assert sorted(trail(vault, "a.md")[2:]) == [
        ("status", "draft", "rejected", "Side"),
        ("status", "draft", "stable", "Main"),
        ("status", "stable", "archived", "Merge"),
    ]


def test_a_retraction_is_shown(vault):
    claims = "claims:\n- { subject: Tea, relation: price, value: 4 }"
    vault.write({"a.md": note(claims)}).commit()
    vault.write(
        {"a.md": note(f"{claims}\nretractions:\n- {{ claim: Tea.price, value: 4, reason: a typo }}")}
    ).commit()
    assert trail(vault, "a.md")[1:] == [
        ("claim Tea.price value", None, "4", "Change the notes"),
        ("claim Tea.price = 4", "in force", "retracted", "a typo"),
    ]


def test_without_git_or_commits(vault):
    vault.write({"a.md": "Text\n"})
    assert "not in a git repository" in vault.run("history", "a.md").err
    vault.git("init")
    assert vault.run("history", "a.md").out == "not committed yet\n  file: (none) → a.md\n"
