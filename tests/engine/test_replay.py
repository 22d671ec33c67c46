"""Kept results: a cached run says exactly what an uncached one says."""

import os
import random
from datetime import date, timedelta

import pytest

from engramlint import Rule
from engramlint.archive.cache_file import CacheFile, pack, unpack
from engramlint.checks.links import BrokenLink
from engramlint.engine.context import Request
from engramlint.engine.plugins import Registry
from engramlint.engine.run import run_rules
from engramlint.engine.workspace import open_workspace

NAMES = ("kiln", "glaze", "gas", "Kiln care", "wheel")
FOLDERS = ("", "studio/", "shop/", "archive/")
HEADS = (
    *("title: {name}", "status: superseded", "status: on ice", "status: stable", "aliases: [{name}]"),
    *("valid_to: 2026-12-27", "stale_after: 2027-01-02", "recorded_at: 2026-06-30", "tags: [{name}s]"),
    *("tags: [{name}]", "evolve_ack: [{{rule: V102}}]", "permalink: {name}", "a: b: c", "salience: 4"),
)
LINES = (
    *("See [[{name}]].", "- supersedes [[{name}]]", "[it]({name}.md#firing)", "## Firing", "# {name}"),
    *("![](assets/{name}.png)", "[[{name}s]] <!-- engramlint: ignore V102 -->", "[old](.old/{name}.txt)"),
    *("- [fact] It is hot #{name}", "[up](../{name}.md)"),
)
OTHER_FILES = {
    ".engramlint.yaml": (
        *("", "profile: crystalline", "domains: [studio, shop]", "exclude: [shop/**]"),
        *("statuses: {retired: on ice}", "rules: {V102: error, V012: {days: 3}, V104: on}"),
        *("rules: {V012: {days: 30}, L007: off}", "folders: {none: archive}"),
    ),
    "studio/MANIFEST.md": ("# Studio", "---\ndomain_name: pots\n---\n"),
    "studio/.crystalline.yaml": ("verify: {token_budget: 3}", "verify: {rules: {L007: off}}", "a: b: c"),
    ".gitignore": ("assets/", "gas.md"),
    ".obsidian/templates.json": ('{"folder": "shop"}', "{}"),
    "logseq/config.edn": ("{}",),
    **{f"{folder}assets/{name}.png": ("old", "new") for folder in FOLDERS[:2] for name in NAMES[:2]},
    **{f".old/{name}.txt": ("hidden",) for name in NAMES[:3]},
}
FLAGS = ((), (), ("--select", "ALL"), ("--select", "V102,L007,A002"), ("--ignore", "V1"))


def random_note(rng):
    head, body = rng.sample(HEADS, rng.randrange(4)), rng.choices(LINES, k=rng.randrange(1, 6))
    lines = ["---", *head, "---", *body] if head else body
    return "".join(line.format(name=rng.choice(NAMES)) + "\n" for line in lines)


def random_path(rng):
    return f"{rng.choice(FOLDERS)}{rng.choice(NAMES)}.md"


def change_a_file(vault, rng):
    note = rng.choice(sorted(vault.root.rglob("*.md")))
    action = rng.choice(("write", "edit in place", "rename", "delete", "other", "other", "other"))
    if action == "write":
        vault.write({random_path(rng): random_note(rng)})
    elif action == "edit in place":
        # Neither the size nor the time shows it.
        before = note.stat()
        note.write_bytes(note.read_bytes().replace(b"glaze", b"wheel").replace(b"2026", b"2027"))
        os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif action == "rename":
        vault.write({(target := random_path(rng)): ""})
        note.replace(vault.root / target)
    elif action == "delete":
        note.unlink()
        vault.write({random_path(rng): random_note(rng)})
    elif (vault.root / (name := rng.choice([*OTHER_FILES, *[".engramlint.yaml"] * 4]))).exists():
        (vault.root / name).unlink()
    else:
        vault.write({name: rng.choice(OTHER_FILES[name])})


@pytest.mark.parametrize("seed", range(5))
def test_cached_and_uncached_runs_agree(vault, seed):
    rng, today, flags = random.Random(seed), date(2026, 12, 25), ()
    vault.write({random_path(rng): random_note(rng) for _ in range(14)})
    codes = set()
    for _ in range(25):
        if (step := rng.random()) < 0.7:
            change_a_file(vault, rng)
        elif step < 0.85:
            today += timedelta(days=rng.randrange(-3, 6))
        else:
            flags = rng.choice(FLAGS)
        command = ("check", "--format", "json", "--today", today, *flags)
        uncached = vault.run(*command, "--no-cache")
        assert vault.run(*command) == uncached
        assert vault.run(*command) == uncached
        codes |= {finding["code"] for finding in uncached.json["findings"]}
    assert len(codes) >= 4


def test_an_unchanged_archive_is_not_checked_again(vault, monkeypatch):
    expected = vault.write({"a.md": "[[b]]"}).findings()
    vault.write({"a.md": "[[c]]"}).findings()
    monkeypatch.delattr(BrokenLink, "check")
    assert vault.write({"a.md": "[[b]]"}).findings() == expected != []


def test_a_file_that_is_not_listed_still_counts(vault):
    vault.write({"a.md": "[old](.old/plan.txt)"})
    assert vault.places() == [("L007", "a.md", 1)]
    assert vault.write({".old/plan.txt": ""}).places() == []


def test_a_rule_s_options_count(vault):
    assert vault.write({"a.md": "---\nvalid_to: 2027-01-20\n---\n"}).places() == []
    assert vault.write({".engramlint.yaml": "rules: {V012: {days: 30}}"}).places() == [("V012", "a.md", 2)]
    assert vault.write({".engramlint.yaml": "rules: {V012: {days: 3}}"}).places() == []


def test_a_rule_that_crashed_is_run_again(vault, monkeypatch):
    vault.write({"a.md": "[[b]]"})
    with monkeypatch.context() as patch:
        patch.delattr(BrokenLink, "check")
        assert vault.run("check").status == 2
    assert vault.places() == [("V102", "a.md", 1)]


def test_a_plugin_s_rule_always_runs(vault):
    counter = iter(range(2))

    class Count(Rule):
        code, name, summary = "X001", "count", "Counts its runs"

        def check(self, context):
            yield self.finding(context.engrams[0], str(next(counter)))

    vault.write({"a.md": "Text"})
    workspace, registry = open_workspace(), Registry()
    registry.rules["X001"] = Count
    runs = [run_rules(workspace.load(), workspace.settings, Request(), registry=registry) for _ in range(2)]
    assert [report[0].message for report in runs] == ["0", "1"]


@pytest.mark.parametrize("forgery", ["path", "fields", "pickle", "question"])
def test_a_planted_result_reaches_nothing_outside(vault, forgery):
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    expected = vault.write({"a.md": "[[b]]"}).findings()
    file = CacheFile("results", vault.root.resolve())
    ((state, (answers, outcomes)),) = file.load().items()
    key = next(key for key in outcomes if "V102" in key)
    (row,), *rest = unpack(outcomes[key])
    row["message"] = "planted"
    if forgery == "path":
        row["location"]["path"] = "../outside.md"
    elif forgery == "fields":
        row["path"] = "../outside.md"
    elif forgery == "pickle":
        row["hint"] = Payload()
    else:
        answers = pack({("exists", "../outside.md", 0): True})
    file.save({state: (answers, {**outcomes, key: pack(([row], *rest))})})
    assert vault.findings() == expected
    assert not os.path.exists("ran")


def test_a_planted_question_learns_nothing(vault):
    vault.write({"a.md": "[[b]]", ".env": "PIN=1234"}).findings()
    file = CacheFile("results", vault.root.resolve())
    ((state, (_, outcomes)),) = file.load().items()
    file.save({state: (pack({("read", ".env", 100): b""}), outcomes)})
    vault.findings()
    assert ".env" not in {path for _, path, _ in unpack(file.load()[state][0])}
