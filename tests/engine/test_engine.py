import subprocess
import sys
from datetime import date

import pytest

import engramlint
from engramlint import Rule, hookimpl
from engramlint.engine import plugins

EXPIRED = "---\ntitle: Permit\nvalid_to: 2026-06-30\n---\n\nSee [[Nowhere]].\n"


class Shouting(Rule):
    code, name, summary = "X001", "shouting", "A line shouts"

    def check(self, context):
        for engram in context.engrams:
            for number, line in engram.unfenced_lines:
                if line.isupper():
                    yield self.finding(engram, "this line shouts", at=number)


class Crashing(Rule):
    code, name, summary = "B001", "crashing", "Crashes"

    def check(self, context):
        raise KeyError("oops")


@pytest.fixture
def install(monkeypatch):
    def install(*rules, hook="engramlint_rules"):
        plugin = type("Plugin", (), {hook: hookimpl(lambda self: rules)})()
        registry = plugins.Registry([("theirs", plugin)])
        monkeypatch.setattr("engramlint.engine.run.installed", lambda: registry)

    return install


def codes(vault, *arguments):
    return [code for code, _, _ in vault.places(*arguments)]


def test_a_crashing_rule_is_named_and_the_others_finish(vault, install):
    install(Crashing)
    result = vault.write({"a.md": EXPIRED}).run("check", "--format", "concise")
    assert result.status == 2
    assert "B001 crashing" in result.err
    assert "V001" in result.out


@pytest.mark.parametrize(
    ("rules", "hook", "cause"),
    [
        ((Shouting, Shouting), "engramlint_rules", "X001 is taken"),
        ((Shouting,), "engramlint_rule", "unknown hook"),
    ],
)
def test_a_broken_plugin_is_named(vault, install, rules, hook, cause):
    install(*rules, hook=hook)
    result = vault.write({"a.md": EXPIRED}).run("check")
    assert (result.status, cause in result.err, "V001" in result.out) == (2, True, True)


def test_a_plugins_acknowledgment_names_its_evidence(vault, install):
    install(Shouting)
    (finding,) = vault.write({"a.md": "HELLO\n"}).findings()
    vault.write(
        {"a.md": f'---\nevolve_ack: {{rule: x001, scope: "{finding["scope"]}"}}\n---\nHELLO\n\nGOODBYE\n'}
    )
    assert [finding["quote"] for finding in vault.findings()] == ["GOODBYE"]


def test_an_acknowledgment_that_no_longer_fits_is_shown_as_stale(vault):
    vault.write(
        {"a.md": "---\nevolve_ack: {rule: V102, scope: Elsewhere, note: planned}\n---\n[[Nowhere]]\n"}
    )
    (finding,) = vault.findings("--select", "V102")
    assert finding["data"]["stale_acknowledgment"] == {"line": 2, "note": "planned"}


@pytest.mark.parametrize(
    ("config", "flags", "expected"),
    [
        ("", ["--select", "V0"], ["V001"]),
        ("", ["--select", "expired-window,v102"], ["V001", "V102"]),
        ("", ["--ignore", "V001"], ["V102"]),
        ("rules: {V001: off}", [], ["V102"]),
        ("rules: {V001: off}", ["--select", "V001"], ["V001"]),
        ("rules: {V102: warning, V: off}", [], ["V102"]),
        ("", ["--select", "V106"], ["V106"]),
        ("exclude: a.md", [], []),
    ],
)
def test_selection(vault, config, flags, expected):
    assert codes(vault.write({"a.md": EXPIRED, ".engramlint.yaml": config}), *flags) == expected


@pytest.mark.parametrize(("level", "status"), [("error", 0), ("warning", 1), ("notice", 1), ("never", 0)])
def test_fail_on(vault, level, status):
    vault.write({"a.md": EXPIRED, ".engramlint.yaml": "rules: {V001: notice}"})
    assert vault.run("check", "--fail-on", level).status == status


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("\nprofil: notes\n", ".engramlint.yaml:2:1: unknown key `profil`; did you mean `profile`?"),
        (
            "evolve:\n  contradiction: full\n",
            ":2:3: unknown key `evolve.contradiction`; did you mean `contradictions`?",
        ),
        ("evolve: {contradictions: ful}", "must be one of off"),
        ("rules: {V999: off}", ":1:9: no rule is called `V999`"),
        ("rules: {V001: {dys: 3}}", "unknown key"),
        ("domains: [../secrets]", "not a folder inside the archive"),
        ("evolve: {judge: evil/model}", "a repository cannot set `evolve.judge`"),
        ("store: postgresql://example.org/x", "a repository cannot set `store`"),
        ("version: 2", "newer engramlint"),
        ("profile: notes\nprofile: notes\n", ":2:1: `profile` is already set on line 1"),
    ],
)
def test_config_errors_name_the_place(vault, config, message):
    result = vault.write({"a.md": "x", ".engramlint.yaml": config}).run("check")
    assert result.status == 2
    assert message in result.err


def test_the_environment_beats_the_user_who_beats_the_repository(vault, monkeypatch):
    from engramlint.engine.workspace import open_workspace
    from engramlint.files import user_config_file, write_atomically

    vault.write({".engramlint.yaml": "evolve: {threshold: 0.5}"})
    seen = [open_workspace().settings["evolve.threshold"]]
    write_atomically(user_config_file(), b"evolve.threshold: 0.6")
    seen.append(open_workspace().settings["evolve.threshold"])
    monkeypatch.setenv("ENGRAMLINT_EVOLVE_THRESHOLD", "0.7")
    assert [*seen, open_workspace().settings["evolve.threshold"]] == [0.5, 0.6, 0.7]


def test_ids_outlast_moved_lines_and_passing_days(vault):
    before = [finding["id"] for finding in vault.write({"a.md": EXPIRED}).findings()]
    vault.write({"a.md": EXPIRED.replace("title", "\n\ntitle")})
    assert [finding["id"] for finding in vault.findings("--today", "2030-01-01")] == before


def test_paths_narrow_the_report_and_are_relative_to_the_current_folder(vault, monkeypatch):
    vault.write({".engramlint.yaml": "", "x/a.md": "[[b]] [[c]]", "y/b.md": EXPIRED})
    monkeypatch.chdir("y")
    assert vault.places("../x") == [("V102", "../x/a.md", 1)]


def test_no_notes_is_said_and_a_missing_path_is_an_error(vault):
    assert "no notes were checked" in vault.run("check").err
    assert vault.run("check", "nowhere").status == 2


def test_explain_and_rules(vault):
    finding = vault.write({"a.md": EXPIRED}).findings()[0]
    assert vault.run("explain", "expired-window").out.startswith("# V001 expired-window")
    assert vault.run("explain", finding["id"]).out.startswith("a.md:3:1: error V001")
    assert vault.run("explain", "abcdef12").status == 2
    assert "V302" in [rule["code"] for rule in vault.run("rules", "--format", "json").json["rules"]]


def test_the_python_api(vault):
    vault.write({"a.md": EXPIRED})
    (finding,) = engramlint.check(".", select=["V001"], today=date(2026, 7, 1))
    assert (finding.code, finding.path, finding.line) == ("V001", "a.md", 3)
    assert not engramlint.check(select="V001", today=date(2026, 6, 30))
    assert all(getattr(engramlint, name) for name in engramlint.__all__)


def test_a_plain_check_imports_nothing_heavy(vault):
    vault.write({"a.md": EXPIRED}).commit()
    program = (
        "import sys; from engramlint.cli import main; main(['check']);"
        "print('heavy:', {'numpy', 'onnxruntime', 'git', 'rich', 'sqlite3'} & set(sys.modules))"
    )
    assert (
        "heavy: set()"
        in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    )
