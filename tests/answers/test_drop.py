import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engramlint.answers.draft import Draft
from engramlint.answers.dropping import drop_statement
from engramlint.archive.engram import Domain
from engramlint.archive.parse import parse
from engramlint.archive.profiles import CRYSTALLINE, NOTES


@pytest.mark.parametrize(
    ("text", "line", "words", "expected"),
    [
        ("- [a] One\n  wraps. Twice\n- [b] Two\n", 2, None, "- [b] Two\n"),
        ("1. One\n2. Two\n   - inner\n\n   more\n3. Three\n", 2, None, "1. One\n3. Three\n"),
        ("- One\n  - inner\n  - other\n", 2, None, "- One\n  - other\n"),
        ("> - One\n>   - inner\n> - Two\n", 1, None, "> - Two\n"),
        ("# A\n\nOnly this,\nwrapped.\n\nNext.\n", 4, None, "# A\n\nNext.\n"),
        ("First.\n\nLast.\n", 3, None, "First.\n"),
        ("One.\nTwo.\nThree.\n", 2, None, "One.\nThree.\n"),
        ("One is. Two is\nlong. Three is.\n", 1, "Two is long.", "One is. Three is.\n"),
        ("One is. Two is.\nThree is.\n", 1, "two", "One is.\nThree is.\n"),
        ("> One is.\n> Two is.\n", 1, None, "> Two is.\n"),
        ("Ask Dr. Who, e.g. Today. Two.\n", 1, "ask", "Two.\n"),
        ("Use [the guide](x.y) **now**. Two.\n", 1, "Use the guide now.", "Two.\n"),
        ("Use port 80. Two is.\n", 1, "Use port 80.", "Two is.\n"),
        ("**Owner**: Ida\n**Day**: Monday\n", 2, None, "**Owner**: Ida\n"),
        ("See [Vol. Two](x.y) first. Two is.\n", 1, "see", "Two is.\n"),
        ("- One is. Two is.\n", 1, "One is.", "- Two is.\n"),
        ("- One\n- Two\n", 9, "Two", "- One\n"),
        ("<!-- engramlint: ignore V102 -->\n- One [[x]]\n- Two\n", 2, None, "- Two\n"),
        (
            "---\ntitle: A\ndescription: One is. Two is.\n---\n",
            3,
            "two",
            "---\ntitle: A\ndescription: One is.\n---\n",
        ),
        ("---\ntitle: A\ndescription: >\n  One is.\n---\n", 4, None, "---\ntitle: A\n---\n"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_statement_goes(vault, text, line, words, expected, newline):
    vault.write({"a.md": text.replace("\n", newline)})
    result = vault.run("drop", f"a.md:{line}", *(["--text", words] if words else []))
    assert vault.read("a.md") == expected.replace("\n", newline), result.err


@pytest.mark.parametrize(
    ("line", "words", "message"),
    [
        (1, None, "holds no statement"),
        (3, None, 'holds 2 sentences ("One is.", "Two is.")'),
        (3, "is", "2 statements hold"),
        (3, "Three", "no statement holds"),
        (3, "", "no statement holds"),
        (6, None, "holds no statement"),
        (99, None, "is past the end"),
    ],
)
def test_what_is_not_one_statement_is_refused(vault, line, words, message):
    text = "# A\n\nOne is. Two is.\n\n```\n- code\n```\n"
    vault.write({"a.md": text})
    result = vault.run("drop", f"a.md:{line}", *([] if words is None else ["--text", words]))
    assert (result.status, vault.read("a.md")) == (2, text)
    assert message in result.err


def test_nested_lines_are_named(vault):
    vault.write({"a.md": "- One\n  - inner\n- Two\n"})
    assert "nested under it: - inner" in vault.run("drop", "a.md:1").err


def test_a_note_that_becomes_a_stub_is_reported(shelf):
    head = shelf.read("books/standing-preorders.md").partition("# Standing")[0]
    shelf.write({"books/standing-preorders.md": f"{head}# Standing\n\n- [a] One\n- see [[Book club]]\n"})
    assert "V106" in shelf.run("drop", "books/standing-preorders.md:14").err


def test_the_acknowledgment_of_a_dropped_line_goes_too(shelf):
    path = "books/what-mira-can-borrow.md"
    shelf.run("drop", f"{path}:17")
    assert "evolve_ack" in shelf.read("books/lending-books.md")
    shelf.run("drop", f"{path}:16")
    assert "evolve_ack" not in shelf.read("books/lending-books.md")


ONE_LINE = st.text(st.characters(exclude_categories=["Cc", "Cs"])).filter(lambda text: "[[" not in text)


@given(st.lists(st.tuples(ONE_LINE, st.booleans()), min_size=2, max_size=5), st.data())
def test_only_the_bullets_bytes_change(bullets, data):
    texts = [f"- [fact] It {text}\r\n" + "  goes on\r\n" * wraps for text, wraps in bullets]
    index = data.draw(st.integers(0, len(texts) - 1))
    domain = Domain("default", "", data.draw(st.sampled_from([CRYSTALLINE, NOTES])), "")
    draft = Draft(parse("a.md", "".join(texts).encode(), domain))
    drop_statement(draft, "".join(texts[:index]).count("\n") + 1, None)
    assert draft.content == "".join(texts[:index] + texts[index + 1 :]).encode()


def test_a_piped_diff_has_the_notes_bytes_also_with_the_streams_of_windows(vault, monkeypatch):
    vault.write({"a.md": "- [fact] Łódź\r\n- [fact] Kept\r\n"})
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n")
    monkeypatch.setattr("sys.stdout", pipe)
    assert vault.run("drop", "a.md:1", "--dry-run").status == 0
    assert "@@\n-- [fact] Łódź\r\n".encode() in pipe.buffer.getvalue()
