from support import TODAY


def test_the_example_plays_through(vault):
    vault.copy("examples/company")

    def ids():
        return {finding["code"]: finding["id"] for finding in vault.findings()}

    def run(*arguments):
        return vault.run(*arguments, "--today", TODAY)

    assert vault.places() == [
        ("C001", "acme.md", 5),
        ("C002", "board-2024.md", 4),
        ("C004", "brochure.md", 6),
        ("C003", "brochure.md", 9),
        ("C004", "forecast.md", 4),
        ("C005", "forecast.md", 5),
    ]
    assert run("claims", "get", "Acme.revenue").out == "4,100,000,000\n"
    assert run("claims", "get", "Acme.headquartered_in").status == 1

    run("resolve", ids()["C001"], "--keep", "filing.md", "--reason", "the filing is audited", "--learn")
    assert run("claims", "get", "Acme.headquartered_in").out == "New York\n"
    assert vault.run("trust").out.splitlines()[-1].split() == ["0.33", "0", "1", "document:brochure"]

    run("resolve", "--policy", "prefer-trusted", "--apply")
    board = vault.read("board-2024.md")
    vault.write({"board-2024.md": board.replace("2024-01-01", "2024-01-01, valid_to: 2026-02-28")})
    assert [finding["data"]["key"] for finding in vault.findings()] == [
        "Acme.tax_rate",
        "Forecast.tax_bill",
        "Forecast.rent",
    ]
    assert list(ids()) == ["C005"]
    assert "the filing is audited" in vault.commit().run("history", "brochure.md").out


def test_the_answers_of_one_sweep_survive_each_others_edits(vault):
    offered = {f["code"]: f["answers"] for f in vault.copy("examples/company").findings()}
    for code in ("C001", "C002", "C003", "C005"):
        arguments = [word.replace("<NOTE>", "wrong") for word in offered[code][0]["arguments"]]
        assert vault.run(*arguments, "--today", TODAY).status == 0, code
    listed = vault.run("claims", "--format", "json").json["claims"]
    retracted = {claim["value"] for claim in listed if claim["state"] == "retracted"}
    assert retracted == {"Boston", "Dana Reyes", "140%", "2 million"}
