"""What the rules' example archives cannot show: data, severities, notes and large inputs."""

from engramlint.checks.graph import cycles


def test_a_broken_link_gets_its_likely_target_among_many_notes(vault):
    vault.write({f"filler/note {number}.md": "Text\n" for number in range(120)})
    vault.write({"tools/wheel.md": "", "firing-schedule.md": "", "report-2025.md": ""})
    vault.write({"a.md": "[w](wheel.md) [[firing-shedule]] [[tools-wheel]] [[report-2026]]\n"})
    assert [(f["data"]["suggestion"], f["data"]["match"]) for f in vault.findings("--select", "V102")] == [
        ("tools/wheel.md", "moved"),
        ("firing-schedule.md", "similar"),
        ("tools/wheel.md", "similar"),
        (None, None),
    ]


def test_mentioning_a_retired_note_is_only_a_notice(vault):
    vault.write(
        {"gas.md": "---\nstatus: deprecated\n---\n", "a.md": "See [[gas]].\n", "b.md": "Ida liked [[gas]].\n"}
    )
    assert [f["severity"] for f in vault.findings("--select", "V101")] == ["warning", "notice"]


def test_an_export_without_its_pictures_gets_one_note(vault):
    vault.write({f"{number}.md": f"![]({number}.png)\n" for number in range(20)})
    report = vault.report()
    assert report["findings"] == []
    assert any("L007 left out 20 links" in note for note in report["notes"])
    assert len(vault.write({"0.png": b"png"}).findings()) == 19


def test_a_domain_sets_the_severity_of_verify_rules(vault):
    vault.write({"MANIFEST.md": "---\ntitle: Studio\n---\n[[Studio]] ![](gone.png)\n"})
    vault.write({".crystalline.yaml": "verify:\n  rules: {L004: off, L007: e}\n"})
    assert [(f["code"], f["severity"]) for f in vault.findings() if f["code"][0] == "L"] == [
        ("L007", "error")
    ]


def test_a_long_chain_is_not_part_of_the_cycle_that_it_leads_to():
    chain = {number: [number + 1] for number in range(5000)}
    assert [sorted(cycle) for cycle in cycles({**chain, 5000: [4999]})] == [[4999, 5000]]


def test_a_successor_takes_over_on_its_first_day(vault):
    vault.write({"old.md": "# Old\n", "new.md": "---\nvalid_from: 2026-12-25\n---\n- supersedes [[Old]]\n"})
    assert vault.places("--select", "V005") == [("V005", "old.md", 1)]
    assert vault.places("--select", "V005", "--today", "2026-12-24") == []
