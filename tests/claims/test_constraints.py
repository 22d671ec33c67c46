import json

import pytest

import engramlint


def constrain(claims, holds, keys="{m: Acme.margin}"):
    claims.configure("constraints:", f"- {{name: cap, keys: {keys}, holds: {json.dumps(holds)}}}")


@pytest.mark.parametrize(
    ("value", "holds", "error"),
    [
        ("40", "m <= 100", False),
        ("40%", "1 < m <= 100 and m != 41", False),
        ("140", "m <= 100", None),
        ("0.1", "m + 0.2 == 0.3", False),
        ("1.5 km", "m > '900 m'", False),
        ("1 March 2026", "m - '2026-02-27' == 2", False),
        ("v1.10", "m > '1.9'", False),
        ("Boston", "m in ['boston', 'Paris']", False),
        ("yes", "m == true and round(abs(-1.26), 1) == max(1, 1.3)", False),
        ("40", "round(m, 999999999999) == 40", False),
        ("0", "1 / m > 0", "division by zero"),
        ("high", "m <= 100", "cannot compare text with a number"),
        ("high", "m * 999999999999", "cannot calculate with text"),
        ("high", "'%999999999d' % 1", "cannot calculate with text"),
        ("40", "[m] * 999999999999", "cannot calculate with a list"),
    ],
)
def test_false_or_raising_is_a_finding(claims, value, holds, error):
    constrain(claims, holds)
    claims.note("acme", title="Acme", margin=value)
    found = [(f["code"], f["path"], f["line"], f["data"]["error"]) for f in claims.findings()]
    assert found == ([] if error is False else [("C003", "acme.md", 3, error)])
    assert claims.get("Acme.margin") == value


@pytest.mark.parametrize(
    ("holds", "cause"),
    [
        ("9 ** 9 ** 9 > m", "a power"),
        ("1 << 999999999", "LShift"),
        ("m.__class__", "an attribute"),
        ("f'{m:999999999}'", "formatting"),
        ("[x for x in m]", "cannot use"),
        ("(lambda: 1)()", "cannot use"),
        ("open('x')", "`open` is not a function"),
        ("m <= cap", "`cap` is not one of its `keys`"),
        ("m = 1", "not an expression"),
        ("m < 1e999", "a number over"),
        ("m" + " + 1" * 200, "over the limit"),
    ],
)
def test_an_expression_that_is_not_allowed_is_a_finding_at_its_line(claims, holds, cause):
    constrain(claims, holds)
    claims.note("acme", title="Acme", margin=1)
    (finding,) = claims.findings()
    assert (finding["code"], finding["path"], finding["line"]) == ("C007", ".engramlint.yaml", 4)
    assert cause in finding["message"]


def test_the_other_constraints_are_still_evaluated(claims):
    claims.configure(
        "constraints:",
        "- {name: a, holds: m < 1}",
        "- {name: b, keys: {m: margin}, holds: m < 1}",
        "- nonsense",
        "- {name: c, keys: {m: Acme.staff}, holds: m < 1}",
        "- {name: c, keys: {m: Acme.staff}, holds: m < 2}",
        "- {name: d, keys: {m: Acme.staff}, holds: m < 2 or m in 1, 2}",
    )
    claims.note("acme", title="Acme", body="staff:: 5")
    found = [(f["code"], f["line"]) for f in claims.findings()]
    assert found == [("C007", 4), ("C007", 5), ("C007", 6), ("C007", 8), ("C007", 9), ("C003", 4)]


def test_it_waits_until_each_key_has_one_value_and_says_so(claims):
    constrain(claims, "m < t", "{m: Acme.margin, t: Acme.tax}")
    claims.note("a", title="Acme", margin=140)
    report = claims.vault.report("--select", "C")
    assert report["findings"] == []
    assert "1 constraint not evaluated: cap, as Acme.tax has no believed values" in report["notes"]
    claims.note("b", title="Acme", margin=150, tax=1)
    assert claims.codes() == ["C001"]


def test_a_star_stands_for_every_subject(claims):
    constrain(claims, "m <= 100", '{m: "*.margin"}')
    for name, margin in (("x", 140), ("y", 40), ("z", 101)):
        claims.note(name, margin=margin)
    assert [finding["path"] for finding in claims.findings()] == ["x.md", "z.md"]


def test_a_plugin_adds_a_predicate(claims, plugin):
    class Parity:
        @engramlint.hookimpl
        def engramlint_predicates(self):
            return {"is_even": lambda number: number % 2 == 0}

    plugin(Parity())
    constrain(claims, "is_even(m)")
    for margin, codes in ((4, []), (5, ["C003"])):
        claims.note("acme", title="Acme", margin=margin)
        assert claims.codes() == codes
