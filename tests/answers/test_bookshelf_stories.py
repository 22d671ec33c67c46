import pytest
from support import TODAY

PREORDERS, REVIEWS = "books/standing-preorders.md", "books/vickers-wait-for-the-reviews.md"
PAPERBACK, COLLECTOR = "books/wait-for-the-paperback.md", "books/the-collectors-shelf.md"
FRIDAY, ORDERING = "shops/capsule-corp-books-by-friday.md", "shops/capsule-corp-books-ordering-in.md"


def pairs(findings):
    return {frozenset((f["path"], f["related"][0]["path"])): f for f in findings if f["code"] == "V302"}


def offered(finding, command, subject):
    (arguments,) = (
        answer["arguments"]
        for answer in finding["answers"]
        if answer["arguments"][0] == command and answer["arguments"][1].startswith(subject)
    )
    return arguments


@pytest.mark.model
def test_the_three_stories_are_answered_and_not_asked_again(vault):
    before = vault.copy("examples/bookshelf").commit().findings()
    stories = [frozenset(pair) for pair in ((PREORDERS, REVIEWS), (PAPERBACK, COLLECTOR), (FRIDAY, ORDERING))]
    assert set(stories) <= pairs(before).keys()
    vickers, hardback, friday = (pairs(before)[story] for story in stories)
    assert "needs a reason" in vault.run("ack", hardback["id"], "--today", TODAY).err

    for arguments in (
        offered(vickers, "drop", PREORDERS),
        [*offered(hardback, "ack", hardback["id"])[:-1], "Favourites are the exception"],
        [*offered(friday, "supersede", FRIDAY)[:-1], "2026-02-28"],
    ):
        result = vault.run(*arguments, "--today", TODAY)
        assert result.status == 0, result.err

    after = vault.findings()
    assert pairs(after).keys().isdisjoint(stories)
    assert {finding["id"] for finding in after} <= {finding["id"] for finding in before}
    assert "Vickers" not in vault.read(PREORDERS)
    assert "Ines Okonkwo" in vault.read(PREORDERS)
    assert "status: superseded\nvalid_to: 2026-02-28\n" in vault.read(FRIDAY)
    assert vault.git("diff", "--name-only").stdout.split() == sorted(
        [PREORDERS, hardback["path"], FRIDAY, ORDERING]
    )
