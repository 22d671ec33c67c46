"""The structural rules: a large archive cold, cached and in the hook; start-up; and scaling."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from timing import Bench, Row, Usage, median, program

CORPUS = "serena-memory"
COPIES = 10
MOST_MEGABYTES = 500
MOST_START_UP_SECONDS = 0.15
FEW_NOTES = 20
HEAVY_PACKAGES = {"numpy", "onnxruntime", "git"}
TODAY = ("--today", "2026-12-25")


@cache
def notes_of(bench: Bench) -> dict[Path, bytes]:
    folder = bench.corpus(CORPUS)
    return {file.relative_to(folder): file.read_bytes() for file in sorted(folder.rglob("*.md"))}


@cache
def copies(bench: Bench, count: int, name: str = "copies") -> Path:
    """The corpus as that many domains. A last line makes each note's content its own."""
    root = bench.scratch / f"{name}-{count}"
    domains = [f"copy{number}" for number in range(count)]
    for domain in domains:
        for path, content in notes_of(bench).items():
            (root / domain / path).parent.mkdir(parents=True, exist_ok=True)
            (root / domain / path).write_bytes(content + f"\nThis note is in {domain}.\n".encode())
    (root / ".engramlint.yaml").write_text(f"domains: [{', '.join(domains)}]\n")
    return root


def engramlint(bench: Bench, root: Path, *arguments: str, notes: int, **env: str) -> Usage:
    """Stops unless the run says that it checked all the notes."""
    usage = bench.run([program("engramlint"), *arguments, *TODAY], root, env)
    if f" in {notes:,} files" not in usage.errors:
        sys.exit(f"engramlint did not check {notes:,} notes:\n{usage.errors}")
    return usage


def git(bench: Bench, root: Path, *arguments: str) -> None:
    options = ("user.name=Bench", "user.email=bench@example.org", "gc.auto=0", "maintenance.auto=false")
    command = [program("git"), *(word for option in options for word in ("-c", option)), *arguments]
    subprocess.run(command, cwd=root, env=bench.environment(), check=True, capture_output=True)


def large_archive(bench: Bench) -> Iterator[Row]:
    root, repository = copies(bench, COPIES), copies(bench, COPIES, "repository")
    count = COPIES * len(notes_of(bench))
    for arguments in (("init",), ("add", "--all"), ("commit", "--message", "Add the notes")):
        git(bench, repository, *arguments)
    edited = [Path("copy0", path) for path in notes_of(bench)]

    def edit(folder: Path, number: int, path: Path) -> None:
        with (folder / path).open("a") as note:
            note.write(f"\nSee [the plan](plan-{number}.md).\n")

    committed = set(edited)

    def commit(number: int, path: Path) -> Usage:
        edit(repository, number, path)
        git(bench, repository, "add", str(path))
        committed.add(path)
        notes = count + len(committed) - len(edited)
        # Git sets this for its hooks, and so the hook knows a commit.
        usage = engramlint(bench, repository, "hook", notes=notes, GIT_INDEX_FILE=".git/index")
        if re.findall(r"`plan-(\d+)\.md` does not", usage.output) != [str(number)]:
            sys.exit(f"the hook did not report just the new broken link:\n{usage.output}")
        git(bench, repository, "commit", "--message", "Edit a note")
        return usage

    engramlint(bench, root, "check", notes=count)
    commit(0, edited[0])
    rounds = []
    # In turns, so that a change in the machine's load reaches all alike.
    for number in range(1, bench.repeats + 1):
        peer = bench.run([program("rumdl"), "check", "--no-cache", "."], root)
        cold = engramlint(bench, root, "check", "--no-cache", notes=count)
        cached = engramlint(bench, root, "check", notes=count)
        if cached.output != cold.output:
            sys.exit("the cached run differs from the cold one")
        edit(root, number, edited[number])
        changed = engramlint(bench, root, "check", notes=count)
        hooks = commit(number, edited[number]), commit(number, Path("copy0", f"added-{number}.md"))
        rounds.append((peer, cold, cached, changed, *hooks))
    peer, cold, cached, changed, hook, adding = map(median, zip(*rounds, strict=True))

    def against_peer(usage: Usage) -> str:
        return f"{usage}, {usage.seconds / peer.seconds:.2f}x"

    version = bench.run([program("rumdl"), "--version"], root).output.strip()
    yield Row(
        f"{count:,} notes, V302 off, no cache",
        f"{version}, `check --no-cache`: {peer}",
        f"no slower; at most {MOST_MEGABYTES} MB",
        f"{against_peer(cold)}; {cold.megabytes:.0f} MB",
        cold.seconds <= peer.seconds and cold.megabytes <= MOST_MEGABYTES,
    )
    yield Row(
        "those notes, cached",
        "that time",
        "at most 0.33x",
        f"after an edit {against_peer(changed)}; unchanged {against_peer(cached)}",
        cached.seconds <= 0.33 * peer.seconds,
    )
    yield Row(
        "the hook on a one-note commit in that archive",
        "that time",
        "at most 0.4x",
        f"an edit {against_peer(hook)}; a new note {against_peer(adding)}",
        hook.seconds <= 0.4 * peer.seconds,
    )


def start_up(bench: Bench) -> Iterator[Row]:
    root = bench.scratch / "few"
    root.mkdir()
    notes = list(notes_of(bench).items())
    for number, (path, content) in enumerate(notes[:: len(notes) // FEW_NOTES][:FEW_NOTES]):
        (root / f"{number}-{path.name}").write_bytes(content)
    traced = engramlint(bench, root, "check", notes=FEW_NOTES, PYTHONPROFILEIMPORTTIME="1")
    heavy = sorted(HEAVY_PACKAGES.intersection(re.findall(r"\| +(\w+)$", traced.errors, re.MULTILINE)))
    rounds = [
        (
            bench.run([sys.executable, "-c", "pass"], root),
            bench.run([program("engramlint"), "--version"], root),
            engramlint(bench, root, "check", notes=FEW_NOTES),
            engramlint(bench, root, "check", "--no-cache", notes=FEW_NOTES),
        )
        for _ in range(3 * bench.repeats)
    ]
    python, *ours = (median(usages).seconds for usages in zip(*rounds, strict=True))
    version, cached, cold = (seconds - python for seconds in ours)
    yield Row(
        f"`engramlint --version`; a check of {FEW_NOTES} notes",
        f"`python -c pass`: {python:.3f} s",
        f"at most {MOST_START_UP_SECONDS} s more; no numpy, onnxruntime or git imported",
        f"+{version:.3f} s; +{cached:.3f} s cached, +{cold:.3f} s without; "
        f"{', '.join(heavy) or 'none'} imported",
        max(version, cached, cold) <= MOST_START_UP_SECONDS and not heavy,
    )


def scaling(bench: Bench) -> Iterator[Row]:
    def cold(count: int) -> Usage:
        notes = count * len(notes_of(bench))
        return engramlint(bench, copies(bench, count, "scaling"), "check", "--no-cache", notes=notes)

    before = [cold(COPIES) for _ in range(bench.repeats)]
    large = cold(10 * COPIES)
    small = median([*before, *(cold(COPIES) for _ in range(bench.repeats))])
    shutil.rmtree(copies(bench, 10 * COPIES, "scaling"))
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    yield Row(
        f"ten times the notes: {10 * COPIES * len(notes_of(bench)):,}, no cache",
        f"a tenth of them: {small}, {small.megabytes:.0f} MB",
        "at most 11x the time and memory",
        f"{large}, {time:.1f}x; {large.megabytes:,.0f} MB, {memory:.1f}x",
        max(time, memory) <= 11,
    )


GROUPS = {"large": large_archive, "start-up": start_up, "scaling": scaling}
