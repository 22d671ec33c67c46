import pytest

from engramlint import line_hash, models

FIRED, NEVER = "The kiln is fired on Mondays", "The kiln is never fired on Mondays."
GLAZE, NO_GLAZE = "We mix the glaze outdoors", "We never mix the glaze outdoors"


def note(title, *lines, head=""):
    return f"---\ntitle: {title}\n{head}---\n\n" + "".join(f"- [fact] {line}\n" for line in lines)


def pair(vault, head_a="", head_b="", a="days.md", b="rest.md"):
    return vault.write({a: note("Firing days", FIRED, head=head_a), b: note("Kiln rest", NEVER, head=head_b)})


def v302(vault, *arguments):
    return vault.findings("--select", "V302", *arguments)


def acknowledgment(vault):
    return f'evolve_ack: {{ rule: V302, scope: "{v302(vault)[0]["scope"]}", note: two kilns }}\n'


def test_one_finding_per_pair_of_engrams_counts_the_further_lines(vault, judge):
    vault.write({"a.md": note("Days", FIRED, GLAZE), "b.md": note("Rest", NO_GLAZE, NEVER)})
    (finding,) = v302(vault)
    assert (finding["path"], finding["line"], finding["quote"]) == ("a.md", 5, FIRED)
    assert [(other["path"], other["line"], other["quote"]) for other in finding["related"]] == [
        ("b.md", 6, NEVER)
    ]
    assert finding["data"]["more"] == 1
    assert '"Days" and "Rest"' in finding["message"]
    assert all(answer in finding["hint"] for answer in ("retire", "acknowledge", "supersede"))


def test_it_is_off_by_default_and_says_so(vault):
    report = pair(vault).report("--select", "V302")
    assert report["findings"] == []
    assert "V302 is off" in report["notes"][0]


@pytest.mark.parametrize(
    ("head_a", "head_b", "is_found"),
    [
        ("status: implemented\n", "status: whatever\n", True),
        ("status: draft\n", "", False),
        ("status: deprecated\n", "", False),
        ("valid_to: 2026-12-24\n", "", False),
        ("valid_to: 2026-12-25\n", "", True),
        ("valid_to: 2027-01-31\n", "valid_from: 2027-02-01\n", False),
        ("valid_to: 2027-01-31\n", "valid_from: 2027-01-31\n", True),
        ('supersedes: "[[Kiln rest]]"\n', "", False),
        ("", 'supersedes: "[[Firing days]]"\n', False),
    ],
)
def test_engram_gates(vault, judge, head_a, head_b, is_found):
    assert len(v302(pair(vault, head_a, head_b))) == is_found


@pytest.mark.parametrize("folder", ["archive", "templates", "journal"])
def test_history_and_templates_take_no_part(vault, judge, folder):
    assert v302(pair(vault, b=f"{folder}/rest.md")) == []


def test_domains_and_lines_of_one_engram_are_not_compared(vault, judge):
    pair(vault, a="one/days.md", b="two/rest.md").write({".engramlint.yaml": "domains: [one, two]\n"})
    vault.write({"one/both.md": note("Glaze", GLAZE, NO_GLAZE)})
    assert v302(vault) == []


def test_the_second_reader_can_overrule_the_first_and_is_asked_only_once(vault, judge):
    asked = []
    judge.second.logits = lambda pairs: asked.extend(pairs) or [-20.0] * len(pairs)
    vault.write({"glaze.md": note("Kiln glaze", "The kiln is glazed on Sundays")})
    assert v302(pair(vault)) == v302(vault, "days.md") == []
    assert (len(judge.read), len(asked)) == (3, 1)


def test_both_orders_must_pass(vault, judge, monkeypatch):
    monkeypatch.setattr(judge, "logits", lambda pairs: [20.0 if "never" in b else -20.0 for _, b in pairs])
    assert v302(pair(vault)) == []


def test_crystallines_own_scope_holds(vault, judge):
    scope = (
        "studio/firing-days, studio/kiln/rest, "
        "46eaeaac5722a9954e99a316066b75504ada4b34ab30b09c26a8cf6607e50358, "
        "eeba6c41fa206980526058ff7528d84ef1894351dc2a6e8539b5a003908ca888"
    )
    days = note("Days", "The kiln is  fired on Mondays #kiln", head="permalink: firing-days\n")
    vault.write(
        {"studio/MANIFEST.md": "# Studio\n", "studio/a.md": days, "studio/kiln/rest.md": note("Rest", NEVER)}
    )
    assert v302(vault)[0]["scope"] == scope


@pytest.mark.parametrize("side", ["head_a", "head_b"])
def test_an_acknowledgment_counts_on_either_engram(vault, judge, side):
    report = pair(vault, **{side: acknowledgment(pair(vault))}).report()
    assert (report["findings"], report["summary"]["acknowledged"]) == ([], 1)


def test_an_acknowledgment_covers_exactly_its_two_lines(vault, judge):
    head = acknowledgment(pair(vault))
    vault.write({"days.md": note("Firing days", GLAZE, FIRED, head=head)})
    assert v302(vault) == []
    vault.write({"rest.md": note("Kiln rest", NEVER, NO_GLAZE)})
    assert [(f["quote"], f["data"]["more"]) for f in v302(vault)] == [(GLAZE, 0)]
    vault.write({"rest.md": note("Kiln rest", NEVER.replace("kiln", "big kiln"))})
    assert [finding["quote"] for finding in v302(vault)] == [FIRED]


def test_an_ignore_comment_on_the_other_line_counts(vault, judge):
    pair(vault).write({"rest.md": f"<!-- engramlint: ignore V302 -->\n{NEVER}\n"})
    assert v302(vault) == []


def test_the_id_survives_moving_lines(vault, judge):
    before = v302(pair(vault))[0]["id"]
    vault.write({"days.md": note("Firing days", GLAZE, FIRED)})
    assert v302(vault)[0]["id"] == before


def test_an_unchanged_archive_loads_no_model(vault, judge):
    first = pair(vault).report()
    judge.loads = 0
    second = vault.report()
    assert (first["summary"]["pairs_scored"], second["summary"]["pairs_scored"], judge.loads) == (1, 0, 0)
    assert first["findings"] == second["findings"] == vault.findings("--no-cache") != []


def test_a_budget_of_zero_loads_no_model_and_counts_what_is_pending(vault, judge):
    report = pair(vault).report("--budget", "0")
    assert (report["findings"], report["summary"]["pending"], judge.loads) == ([], 2, 0)
    assert "2 lines to embed" in report["notes"][0]


def test_only_pairs_under_the_given_path_are_scored(vault, judge):
    pair(vault).write(
        {".engramlint.yaml": "", "x/a.md": note("Mixing", GLAZE), "b.md": note("Dust", NO_GLAZE)}
    )
    assert [finding["path"] for finding in v302(vault, "x")] == ["b.md"]
    assert all(any(GLAZE in text for text in texts) for texts in judge.read)


def test_near_copies_do_not_crowd_out_the_rest(vault, judge):
    for number in range(70):
        vault.write({f"yes-{number}.md": note("Kiln", FIRED), f"no-{number}.md": note("Kiln", NEVER)})
    assert v302(vault)
    assert len(judge.read) == 2


def test_without_a_model_the_other_rules_report_and_one_line_says_why(vault, judge, monkeypatch):
    def fail(**_):
        raise models.ModelError("no network; run `engramlint model pull`")

    monkeypatch.setattr(models, "load_embedder", fail)
    pair(vault).write({"old.md": note("Old", head="valid_to: 2020-01-01\n")})
    result = vault.run("check", "--format", "concise", "--select", "V")
    assert result.status == 2
    assert "V001" in result.out
    assert result.err.count("model pull") == 1


def test_a_prose_line_is_hashed_like_an_observation(vault, judge):
    vault.write({"a.md": "# Days\n\nThe kiln is fired\non  Mondays\n", "b.md": note("Rest", NEVER)})
    assert line_hash(FIRED) in v302(vault)[0]["scope"]


def test_tensions_lists_lines_that_are_no_finding_too(vault, judge):
    pair(vault).write(
        {
            "w.md": note("Opening", "The studio shop opens at nine on weekdays"),
            "e.md": note("Opening", "The studio shop opens at ten on weekends"),
            "s.md": note("Shelves", "The shelves in the back room are oak"),
            "t.md": note("Shelves", "The shelves in the back room are deep"),
        }
    )
    rows = vault.run("tensions", "--format", "json").json["tensions"]
    listed = [(row["tension"], row["finding"], [line["path"] for line in row["lines"]]) for row in rows]
    assert listed == [
        ("hard", True, ["days.md", "rest.md"]),
        ("contextual", False, ["e.md", "w.md"]),
        ("soft", False, ["s.md", "t.md"]),
    ]


@pytest.mark.parametrize(("one_states_claims", "is_found"), [(True, True), (False, False)])
def test_two_sentences_from_longer_prose_need_more_evidence(vault, judge, one_states_claims, is_found):
    (scale, shift), blend = models.calibration(), models.blend()
    logit = (3.2 - shift) / scale - blend.bias
    judge.logits = judge.second.logits = lambda pairs: [logit if "kiln" in a + b else -20 for a, b in pairs]
    filler = "".join(f"Shelf {number}\n\n" for number in range(5))
    vault.write({"a.md": note("Days", FIRED) if one_states_claims else f"# Days\n\n{filler}{FIRED}.\n"})
    vault.write({"b.md": f"# Rest\n\n{filler}{NEVER}\n"})
    report = vault.report("--select", "V302")
    assert (report["summary"]["pairs_scored"], len(report["findings"])) == (1, is_found)
