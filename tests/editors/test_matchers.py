"""The shipped regular expressions in node, and the compiler file in Vim, on real output."""

import json
import os
import subprocess

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import PROJECT, program

from engramlint.engine.findings import Finding, Location, Report
from engramlint.report.columns import counted_in

EXAMPLES = PROJECT / "examples/editors"
ODD = "my notes/Grüße: 12:30 Uhr.md"
LINE = "🎉 Müll\u00a0[[Nowhere]] and more"
NOTES = {
    ".engramlint.yaml": "rules: {V001: notice}\n",
    ODD: f"# Greetings\r\n\r\n{LINE}\r\n",
    "broken.md": "---\ntitle: [\n---\n",
    "past.md": "---\nvalid_to: 2020-01-01\n---\n",
}
CONTRADICTION = {
    ".engramlint.yaml": "evolve: {contradictions: full, threshold: 0.5}\n",
    ODD: "# Firing days\n\n- [fact] The kiln is fired on Mondays.\n",
    "rest.md": "# Kiln rest\n\nOur days.\n\n- [fact] We never fire the kiln on a Monday.\n",
}
MATCH = """
const {pattern, log} = JSON.parse(require("fs").readFileSync(0, "utf8"));
const keys = ["file", "line", "column", "severity", "code", "message"];
const matches = log.split("\\n").map(line => new RegExp(pattern.regexp).exec(line)).filter(Boolean);
console.log(JSON.stringify(matches.map(m => Object.fromEntries(keys.map(key => [key, m[pattern[key]]])))));
"""


def matched(pattern, command, **options):
    """A matcher reads both streams."""
    log = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options).stdout.decode()
    job = json.dumps({"pattern": pattern, "log": log}).encode()
    return json.loads(subprocess.check_output([program("node"), "-e", MATCH], input=job))


def in_vscode(vault):
    vault.run("init", "--vscode")
    (task,) = json.loads(vault.read(".vscode/tasks.json"))["tasks"]
    # VS Code does not know `notice`, and falls back to this.
    assert task["problemMatcher"]["severity"] == "info"
    return matched(task["problemMatcher"]["pattern"], [task["command"], *task["args"]])


def on_github(vault):
    script = yaml.safe_load((EXAMPLES / "github-matcher.yml").read_text())["jobs"]["engramlint"]["steps"][-1]
    (matcher,) = vault.run("server", "--print", "github").json["problemMatcher"]
    variables = os.environ | {"RUNNER_TEMP": str(vault.root.parent)}
    found = matched(matcher["pattern"][0], [program("bash"), "-ec", script["run"]], env=variables)
    assert json.loads(vault.read("../engramlint.json"))["problemMatcher"] == [matcher]
    return found


def in_vim(vault, note=ODD, arguments=""):
    """The quickfix list, and for each place in it the text from the cursor on."""
    script = f"""
        set nomore shellpipe=>%s\\ 2>&1
        execute 'edit' fnameescape('{note}')
        silent make! {arguments}
        let found = []
        for item in getqflist()
          if item.valid
            execute 'cc' len(found) + 1
            let item.file = expand('%:.')
            let item.cursor = getline('.')[col('.') - 1:]
          endif
          call add(found, item)
        endfor
        call writefile([json_encode(found)], '../quickfix.json')
        qall!
    """
    compiler = vault.run("server", "--print", "vim").out
    vault.write({"../vim/compiler/engramlint.vim": compiler, "../script.vim": script})
    setup = ["--cmd", "set encoding=utf-8 runtimepath^=../vim", "-u", EXAMPLES / "vimrc", "-i", "NONE"]
    subprocess.run([program("vim"), "-Nnes", *setup, "-S", "../script.vim"], check=True, input=b"")
    return json.loads(vault.read("../quickfix.json"))


@pytest.mark.parametrize(("reader", "column"), [(in_vscode, "9"), (on_github, "8")])
def test_a_matcher_reads_every_finding_and_nothing_else(vault, reader, column):
    found = reader(vault.write(NOTES))
    expected = [(f["path"], str(f["line"]), f["severity"], f["code"], f["message"]) for f in vault.findings()]
    assert [(m["file"], m["line"], m["severity"], m["code"]) for m in found] == [e[:4] for e in expected]
    assert [m["severity"] for m in found] == ["error", "warning", "notice"]
    assert (found[1]["file"], found[1]["column"], found[1]["message"]) == (ODD, column, expected[1][4])


def test_a_matcher_keeps_a_drive_letter_and_is_not_misled_by_a_message(vault):
    pattern = vault.run("server", "--print", "github").json["problemMatcher"][0]["pattern"][0]
    (found,) = matched(pattern, ["echo", "D:/a b.md:3:4: warning V102 see x.md:1:2: error E001 no"])
    assert (found["file"], found["line"], found["code"]) == ("D:/a b.md", "3", "V102")


def test_vim_jumps_to_the_very_link(vault):
    places = [item for item in in_vim(vault.write(NOTES)) if item["valid"]]
    assert [(p["file"], p["type"]) for p in places] == [("broken.md", "e"), (ODD, "w"), ("past.md", "n")]
    assert (places[1]["cursor"], places[1]["text"][:4]) == ("[[Nowhere]] and more", "V102")


def test_vim_checks_one_note(vault):
    assert [item["file"] for item in in_vim(vault.write(NOTES), arguments="%:S") if item["valid"]] == [ODD]


def test_a_run_that_failed_does_not_look_clean_in_vim(vault):
    (item,) = in_vim(vault.write(NOTES | {".engramlint.yaml": "exclud: []\n"}))
    assert ("exclud" in item["text"], item["valid"]) == (True, 0)


@pytest.mark.model
def test_both_lines_of_a_contradiction_are_in_the_problem_list(vault):
    vault.write(CONTRADICTION)
    both = {(ODD, 3), ("rest.md", 5)}
    assert {(m["file"], int(m["line"])) for m in in_vscode(vault) if m["code"] == "V302"} == both
    assert {(item["file"], item["lnum"]) for item in in_vim(vault) if item["text"][:4] == "V302"} == both


@given(st.text(), st.text(), st.sampled_from([("utf-8", 1), ("utf-16-le", 2), ("utf-32-le", 4)]))
def test_a_column_points_at_the_same_text_in_any_unit(before, after, unit):
    encoding, size = unit
    at = Location("a.md", column=len(before) + 1, source=(before + after,))
    report = Report(PROJECT, [Finding("V302", "", "warning", "", at, related=(at,))])
    for place in counted_in(report, encoding.removesuffix("-le"))[0].locations:
        assert (before + after).encode(encoding)[(place.column - 1) * size :].decode(encoding) == after


def test_other_formats_have_fixed_units(vault):
    result = vault.run("check", "--format", "sarif", "--columns", "utf-8")
    assert (result.status, "only to `--format concise`" in result.err) == (2, True)
