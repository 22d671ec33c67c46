import codecs
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engramlint.archive.yaml_file import read_yaml
from engramlint.cli.config_file import with_key
from engramlint.files import user_config_file
from engramlint.scores import places

MODE, NAME = "evolve.contradictions", ".engramlint.yaml"
SHAPES = [
    ("", "evolve:\n  contradictions: full\n"),
    ("# ours", "# ours\nevolve:\n  contradictions: full\n"),
    ("evolve:\n  contradictions:   off  # why\n", "evolve:\n  contradictions:   full  # why\n"),
    ("evolve:\n  contradictions: 'off'", "evolve:\n  contradictions: full"),
    (
        "evolve:\n  contradictions: # later\nprofile: notes\n",
        "evolve:\n  contradictions: full # later\nprofile: notes\n",
    ),
    (
        "evolve: # V302\n\n# end\nprofile: notes\n",
        "evolve: # V302\n  contradictions: full\n\n# end\nprofile: notes\n",
    ),
    (
        "evolve:\n    threshold: 0.90 # a\n# b\n",
        "evolve:\n    threshold: 0.90 # a\n    contradictions: full\n# b\n",
    ),
    (
        "evolve:\n  threshold:\nprofile: notes\n",
        "evolve:\n  threshold:\n  contradictions: full\nprofile: notes\n",
    ),
    ("evolve: { threshold: 0.9 }\n", "evolve: { threshold: 0.9, contradictions: full }\n"),
    ("evolve: {}\n", "evolve: {contradictions: full}\n"),
    ("evolve: ~\n", "evolve: {contradictions: full}\n"),
    ("evolve.contradictions: off\n", "evolve.contradictions: full\n"),
    ("---\nexclude:\n- a\n...\n", "---\nexclude:\n- a\nevolve:\n  contradictions: full\n...\n"),
    ("{profile: notes}", "{profile: notes, evolve: {contradictions: full}}"),
    ("evolve:\n\tthreshold: 0.9\n", "evolve:\n\tthreshold: 0.9\n\tcontradictions: full\n"),
    ("evolve:\n\tcontradictions:\toff\n", "evolve:\n\tcontradictions:\tfull\n"),
    ("evolve:\n\xa0\xa0contradictions:\xa0off\n", "evolve:\n\xa0\xa0contradictions:\xa0full\n"),
]


@pytest.mark.parametrize(("before", "after"), SHAPES)
def test_set_changes_only_the_bytes_it_must(vault, before, after):
    assert vault.write({NAME: before}).run("config", "set", MODE, "full").status == 0
    assert vault.read(NAME) == after
    assert vault.run("config", "get", MODE).out == "full\n"
    assert vault.run("config", "unset", MODE).status == 0
    assert vault.run("config", "get", MODE).out == "off\n"


@pytest.mark.parametrize(
    ("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "cp1252")]
)
def test_encoding_and_line_ends_stay(vault, mark, encoding):
    before = mark + "# Bücher\r\nrules:\r\n  V104: off\r\n".encode(encoding)
    vault.write({NAME: before}).run("config", "set", "rules.V102", "notice")
    assert (vault.root / NAME).read_bytes() == before + "  V102: notice\r\n".encode(encoding)
    vault.run("config", "unset", "rules.V102")
    assert (vault.root / NAME).read_bytes() == before


@given(st.sampled_from([before for before, _ in SHAPES]), st.text() | st.lists(st.text(), max_size=3))
def test_any_text_reads_back_as_given(before, data):
    content = with_key(before.encode(), NAME, "baseline", data)
    assert read_yaml(content).plain()["baseline"] == data
    assert content.count(b"#") >= before.count("#")


@pytest.mark.parametrize(
    ("values", "shown"),
    [(["a/**", "b"], '["a/**", "b"]'), (["[a, b]"], '["a", "b"]'), (["[Dd]rafts"], '["[Dd]rafts"]')],
)
def test_a_list_replaces_a_list(vault, values, shown):
    vault.write({NAME: "exclude:\n  - x\n  - y\nprofile: notes\n"}).run("config", "set", "exclude", *values)
    assert vault.run("config", "get", "exclude").out == f"{shown}\n"
    assert vault.read(NAME).endswith("\nprofile: notes\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("set", MODE, "maybe"), "must be one of"),
        (("set", "evolve.contradiction", "full"), f"did you mean `{MODE}`"),
        (("unset", "profil"), "did you mean `profile`"),
        (("get", "profil"), "did you mean `profile`"),
        (("set", "rules.V999", "off"), "no rule is called"),
        (("set", "claims.alias", "x"), "did you mean `aliases`"),
        (("set", "store", "postgresql://db.example/scores"), "--user"),
        (("set", "evolve.judge", "stock"), "--user"),
        (("set", "rules.V104", "on"), "edit the file by hand"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(vault, arguments, message):
    before = "rules: {V104: &same off, V106: *same}\n" if "hand" in message else "# ours\n"
    result = vault.write({NAME: before}).run("config", *arguments)
    assert (result.status, result.err.count("\n"), vault.read(NAME)) == (2, 1, before)
    assert message in result.err


def test_broken_settings_can_be_mended(vault):
    vault.write({NAME: "evolve: {contradictions: ful}\nprofil: notes\n"})
    assert "still have a fault" in vault.run("config", "unset", "profil").err
    assert vault.run("config", "set", MODE, "off").err == ""
    assert vault.read(NAME) == "evolve: {contradictions: off}\n"


def test_the_environment_beats_the_user_who_beats_the_repository(vault, monkeypatch):
    def in_force(*flags):
        return vault.run("config", "get", *flags, "--format", "json").json["settings"][MODE]

    vault.run("config", "set", "--user", MODE, "off")
    assert f"is off here, as {user_config_file()}:2:3" in vault.run("config", "set", MODE, "full").err
    assert in_force() == {"value": "off", "origin": f"{user_config_file()}:2:3"}
    monkeypatch.setenv("ENGRAMLINT_EVOLVE_CONTRADICTIONS", "full")
    assert in_force() == {"value": "full", "origin": "ENGRAMLINT_EVOLVE_CONTRADICTIONS"}
    assert in_force("--user")["value"] == "off"


def test_the_stores_password_is_not_shown_and_its_file_is_private(vault, dead_url):
    said = [vault.run("config", "set", "--user", "store", dead_url), vault.run("config", "get")]
    assert all("127.0.0.1" in result.out and "sesame" not in result.out + result.err for result in said)
    assert "sesame" in user_config_file().read_text()
    assert os.name == "nt" or user_config_file().stat().st_mode & 0o077 == 0


def test_a_link_out_of_the_archive_is_not_written_through(vault, tmp_path):
    (tmp_path / "other.yaml").write_text("")
    (vault.root / NAME).symlink_to(tmp_path / "other.yaml")
    assert vault.run("config", "set", MODE, "full").status == 2
    assert (tmp_path / "other.yaml").read_text() == ""


def test_off_deletes_the_scores_but_an_override_does_not(studio, judge, monkeypatch):
    scored = studio.run("scan", "--format", "json").json["pairs_scored"]
    with monkeypatch.context() as one_run:
        one_run.setenv("ENGRAMLINT_EVOLVE_CONTRADICTIONS", "off")
        studio.run("scan")
        studio.run("check")
    assert studio.report("--budget", "0")["summary"]["pending"] == 0
    assert "deleted the stored scores" in studio.run("config", "set", MODE, "off").err
    assert not places.place("outcomes", studio.root).exists()
    studio.run("config", "set", MODE, "full")
    assert studio.report()["summary"]["pairs_scored"] == scored > 0
