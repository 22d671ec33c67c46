"""The action and the example pipelines: linted, validated, and their shell steps run."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import PROJECT, program

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
STEPS = {step.get("id"): step for step in ACTION["runs"]["steps"]}
EXAMPLES = PROJECT / "examples/ci"


def run_step(vault, name, expressions, **variables):
    """As the runner does. Returns the process and the step's outputs."""
    temporary = vault.root.parent / "runner"
    temporary.mkdir(exist_ok=True)
    values = {f"inputs.{key}": spec["default"] for key, spec in ACTION["inputs"].items()}
    values |= {"runner.temp": str(temporary), **expressions}
    own = {k: re.sub(r"\$\{\{ (\S+) }}", lambda m: values[m[1]], v) for k, v in STEPS[name]["env"].items()}
    files = {key: str(temporary / key) for key in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    runner = {"RUNNER_TEMP": str(temporary), "GITHUB_ACTION_PATH": str(PROJECT), **files, **variables}
    command = [program("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
    done = subprocess.run(command, env=os.environ | runner | own, capture_output=True, text=True)
    outputs = Path(files["GITHUB_OUTPUT"])
    assert outputs.exists(), done.stderr
    return done, dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def check(vault, inputs, **variables):
    expressions = {f"inputs.{name}": value for name, value in inputs.items()}
    expressions["steps.install.outputs.command"] = program("engramlint")
    return run_step(vault, "check", expressions, **variables)


@pytest.fixture
def pull_request(vault):
    vault.write({"my notes/old.md": "[[Nowhere]]\n"}).commit()
    vault.git("update-ref", "refs/remotes/origin/main", "HEAD")
    return vault.write({"my notes/new.md": "[[Missing]]\n"}).commit()


def test_a_pull_request_gets_annotations_a_summary_and_sarif(pull_request):
    done, outputs = check(
        pull_request, {"paths": "my notes\n", "sarif-file": "a b.sarif"}, GITHUB_BASE_REF="main"
    )
    assert (done.returncode, outputs) == (1, {"exit-code": "1"})
    assert [line.split(",")[0] for line in done.stdout.splitlines()] == ["::warning file=my notes/new.md"]
    assert "`my notes/new.md:1`" in pull_request.read("../runner/GITHUB_STEP_SUMMARY")
    assert len(json.loads(pull_request.read("a b.sarif"))["runs"][0]["results"]) == 1


@pytest.mark.parametrize("since", ["auto", "", "0" * 40])
def test_other_events_check_the_whole_archive(pull_request, since):
    done, _ = check(pull_request, {"since": since, "fail-on": "error"})
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 2)


@pytest.mark.parametrize("name", ["paths", "since", "fail-on", "select", "ignore", "budget"])
def test_an_input_is_never_code(pull_request, name):
    done, _ = check(pull_request, {name: '--fix"; touch marker; $(touch marker) `touch marker`'})
    assert (done.returncode, (pull_request.root / "marker").exists()) == (2, False)


def test_a_budget_does_not_keep_a_fresh_runner_from_fetching_the_models(pull_request, tmp_path):
    pull_request.write(
        {"a.md": "The backup runs every night.\n", "b.md": "The backup never runs at night.\n"}
    )
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    done, _ = check(pull_request, {"budget": "60"}, ENGRAMLINT_EVOLVE_CONTRADICTIONS="lite", **offline)
    assert (done.returncode, "cannot download" in done.stderr) == (2, True)


def test_the_cache_of_the_models_is_named_for_those_that_it_holds(pull_request, tmp_path):
    names = []
    for folder in ("embedder-0123456789ab", "tuned-0123456789ab"):
        (tmp_path / "runner/engramlint/models" / folder).mkdir(parents=True)
        names.append(check(pull_request, {})[1]["built"])
    assert names == ["embedder", "embedder.tuned"]
    assert STEPS["models"]["with"]["key"] == STEPS["models"]["with"]["restore-keys"] + names[1]


def test_no_script_holds_an_expression():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_the_install_step_runs_nothing_from_the_checkout(vault):
    vault.write(dict.fromkeys(("venv.py", "pip.py"), "open('marker', 'w')\n"))
    done, outputs = run_step(
        vault, "install", {"steps.python.outputs.python-path": sys.executable}, PIP_COMPILE="0"
    )
    assert (done.returncode, (vault.root / "marker").exists(), outputs["models"].isdigit()) == (
        0,
        False,
        True,
    )
    assert subprocess.check_output([outputs["command"], "--version"]).startswith(b"engramlint ")


def test_actionlint_accepts_the_workflows_and_their_use_of_the_action(vault):
    program("shellcheck")
    vault.write({"notes/a.md": ""}).commit().run("init", "notes", "--workflow")
    workflows = vault.root / ".github/workflows"
    examples = ("ci/pull-request.yml", "ci/weekly-sweep.yml", "editors/github-matcher.yml")
    for file in (*workflows.iterdir(), *(EXAMPLES.parent / name for name in examples)):
        (workflows / file.name).write_text(re.sub(r" OWNER/engramlint@\S+", " ./", file.read_text()))
    shutil.copy(PROJECT / "action.yml", vault.root)
    # actionlint does not read an action's steps, so they are given to it as a job.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))
    done = subprocess.run([program("actionlint")], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("schema", "file"),
    [("github-actions", PROJECT / "action.yml"), ("gitlab-ci", EXAMPLES / "gitlab-ci.yml")],
)
def test_the_services_schemas(schema, file):
    command = [program("check-jsonschema"), "--builtin-schema", f"vendor.{schema}", file]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_gitlab_job_fails_for_what_is_new_and_reports_all(pull_request):
    job = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["engramlint"]
    path = os.path.dirname(program("engramlint")) + os.pathsep + os.environ["PATH"]
    variables = os.environ | {"PATH": path, "CI_MERGE_REQUEST_DIFF_BASE_SHA": "origin/main"}
    command = [program("bash"), "-ec", "\n".join(job["script"])]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert (done.returncode, "Missing" in done.stdout, "Nowhere" in done.stdout) == (1, True, False)
    assert len(json.loads(pull_request.read(job["artifacts"]["reports"]["codequality"]))) == 2


@pytest.mark.parametrize("is_committed", [False, True])
def test_the_gitlab_job_neither_uses_nor_saves_a_committed_cache(pull_request, is_committed):
    job = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["engramlint"]
    variables = os.environ | {"CI_BUILDS_DIR": str(pull_request.root.parent), "CI_JOB_ID": "7"}
    for name, value in job["variables"].items():
        variables[name] = re.sub(r"\$(\w+)", lambda match: variables[match[1]], value)
    pull_request.write({".engramlint-cache/cache/marker": ""})
    if is_committed:
        pull_request.commit()

    def run(lines):
        script = "\n".join(line for line in lines if not line.startswith("pip install"))
        subprocess.run([program("bash"), "-ec", script], env=variables, check=True)

    run(job["before_script"])
    used = Path(variables["ENGRAMLINT_CACHE_DIR"])
    assert not used.is_relative_to(pull_request.root)
    assert (used / "marker").exists() != is_committed
    run(job["after_script"])
    assert (pull_request.root / ".engramlint-cache/cache/marker").exists() != is_committed
