"""Kept results: a cached run says exactly what an uncached one says."""

import os
import random
from datetime import date, timedelta

import pytest

from engramlint import Rule
from engramlint.archive.cache_file import CacheFile, pack, unpack
from engramlint.archive.links import Resolver
from engramlint.changes.snapshot import Snapshot
from engramlint.checks.links import BrokenLink
from engramlint.engine import kept
from engramlint.engine.context import Request
from engramlint.engine.plugins import Registry
from engramlint.engine.run import run_rules
from engramlint.engine.workspace import open_workspace
from engramlint.files import cache_dir
from engramlint.scores import places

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


def add_a_line(note, rng):
    with note.open("a") as file:
        file.write(rng.choice(LINES).format(name=rng.choice(NAMES)) + "\n")


def change_a_file(vault, rng):
    note = rng.choice(sorted(vault.root.rglob("*.md")))
    action = rng.choice(("write", "edit in place", "rename", "delete", *["other", "add a line"] * 3))
    if action == "add a line":
        add_a_line(note, rng)
    elif action == "write":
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
def test_cached_and_uncached_runs_agree(vault, seed, monkeypatch):
    monkeypatch.setattr(kept, "_RECENT_ROWS", 10 * seed)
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


@pytest.mark.parametrize("seed", range(3))
def test_a_commit_of_edits_is_judged_as_any_other_is(vault, seed, monkeypatch):
    rng = random.Random(seed)
    vault.write({random_path(rng): random_note(rng) for _ in range(14)})
    vault.write({"studio/MANIFEST.md": "# Studio"}).commit()
    statuses = set()
    for _ in range(8):
        note = rng.choice(sorted(vault.root.rglob("*.md")))
        note.write_text(random_note(rng)) if rng.random() < 0.4 else add_a_line(note, rng)
        vault.git("add", "--all")
        command = ("check", "--staged", "--format", "json", *rng.choice(FLAGS))
        with monkeypatch.context() as patch:
            patch.setattr(Snapshot, "edited_in", lambda self, tree: None)
            expected = vault.run(*command, "--no-cache")
        assert vault.run(*command) == expected
        statuses.add(expected.status)
        vault.commit()
    assert statuses == {0, 1}


@pytest.mark.parametrize(
    ("link", "before", "after"),
    [
        ("[[Kiln]]", "title: Oven", "title: Kiln"),
        ("[[Kiln]]", "aliases: [Oven]", "aliases: [Kiln]"),
        ("[[Kiln]]", "permalink: oven", "permalink: kiln"),
        ("[[shop/x]]", "type: note", "permalink: x"),
        ("[it](old/x.md) [[x]]", "type: note", "type: template"),
        ("[[Twin]]", "title: Twin", "title: Twin\nstatus: deprecated"),
    ],
)
def test_a_note_s_names_and_standing_reach_the_notes_that_link_to_it(vault, link, before, after):
    twin = "---\ntitle: Twin\n---\n## Only here\n"
    files = {"a.md": f"{link} {link[:-2]}#Only here]]", "z/z.md": twin, "x.md": f"---\n{before}\n---\n"}
    first = vault.write(files).findings()
    second = vault.write({"x.md": f"---\n{after}\n---\n"}).findings()
    assert second == vault.findings("--no-cache") != first


@pytest.mark.parametrize("recent_rows", [0, 200])
def test_after_an_edit_only_that_note_s_links_are_followed(vault, monkeypatch, recent_rows):
    monkeypatch.setattr(kept, "_RECENT_ROWS", recent_rows)
    vault.write({"a.md": "[[gone]] [[b]]", "b.md": "[[lost]]"}).findings()
    followed, resolve, finding = set(), Resolver.resolve, BrokenLink._finding
    monkeypatch.setattr(Resolver, "resolve", lambda *a: followed.add(a[1].path) or resolve(*a))
    monkeypatch.setattr(BrokenLink, "_finding", lambda *a: followed.add(a[1].path) or finding(*a))
    assert vault.write({"b.md": "\n[[lost]]"}).places() == [("V102", "a.md", 1), ("V102", "b.md", 2)]
    assert followed == {"b.md"}


def test_only_the_last_few_outlines_are_kept(vault, monkeypatch):
    monkeypatch.setattr(kept, "_RECENT_ROWS", 0)
    for number in range(6):
        vault.write({f"{number}.md": "[[gone]]"}).findings()
    files = {path for _, path in places.entries("results")}
    assert len(files) == 4 and files == set((cache_dir() / "results").iterdir())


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


@pytest.mark.parametrize("forgery", ["path", "fields", "pickle", "question", "nothing else"])
def test_a_planted_result_reaches_nothing_outside(vault, forgery):
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    (expected,) = vault.write({"a.md": "[[b]]"}).findings()
    file = CacheFile("results", vault.root.resolve())
    ((outline, packed),) = file.load().items()
    answers, states, tables = unpack(packed)
    rows = next(rows for name, rows in tables.items() if "V102" in name)
    (key,) = rows
    ((row, place, related),) = unpack(rows[key])
    row = ["planted" if value == expected["message"] else value for value in row]
    if forgery == "path":
        place = ("../outside.md", *place[1:])
    elif forgery == "fields":
        row.append([("run this", ("drop", "a.md:1"))])
    elif forgery == "pickle":
        row[-1] = Payload()
    elif forgery == "question":
        answers = {("exists", "../outside.md", 0): False}
    rows[key] = pack([(row, place, related)])
    file.save({outline: pack((answers, states, tables))})
    assert (vault.findings() == [expected]) == (forgery != "nothing else")
    assert not os.path.exists("ran")


def test_a_planted_question_learns_nothing(vault):
    vault.write({"a.md": "[[b]]", ".env": "PIN=1234"}).findings()
    file = CacheFile("results", vault.root.resolve())
    (outline,) = file.load()
    file.save({outline: pack(({("read", ".env", 100): b""}, {}, {}))})
    vault.findings()
    assert ".env" not in {path for _, path, _ in unpack(file.load()[outline])[0]}
