"""Labelled data, written out as archives for the product to check."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

DATA = Path(__file__).parent.parent / "data"
PLANTED = "planted"


@dataclass(frozen=True)
class Case:
    """Two notes, and whether they contradict each other. `line` is the line meant in `second`, if known."""

    first: str
    second: str
    contradicts: bool
    kind: str = ""
    language: str = ""
    line: int | None = None
    tension: str = ""


@dataclass
class Trial:
    name: str
    root: Path
    cases: list[Case] = field(default_factory=list)
    paths: tuple[str, ...] = ()
    """The part to check. Findings outside it are the corpus's own."""
    is_one_domain: bool = False


def rows_of(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def _write_note(root: Path, path: str, title: str, text: str) -> str:
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    heading = json.dumps(title, ensure_ascii=False)
    (root / path).write_text(
        f"---\ntitle: {heading}\nstatus: current\n---\n\n- [fact] {text}\n", encoding="utf-8"
    )
    return path


def _fresh(root: Path, config: str = "") -> Path:
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    (root / ".engramlint.yaml").write_text(config, encoding="utf-8")
    return root


def of_pairs(file: Path, work: Path, *, separate: bool = False) -> Trial:
    """Each line becomes a note, all in one domain, or with `separate` each pair in its own."""
    rows = rows_of(file)
    folders = [f"pair-{number}" for number in range(len(rows))]
    root = _fresh(work / file.stem, f"domains: [{', '.join(folders)}]\n" if separate else "")
    trial = Trial(file.stem, root, is_one_domain=not separate)
    for folder, row in zip(folders, rows, strict=True):
        first, second = (
            _write_note(root, f"{folder}/{side}.md", row[f"title_{side}"], row[side]) for side in "ab"
        )
        contradicts = row["label"] == "contradiction"
        trial.cases.append(Case(first, second, contradicts, row.get("class", ""), row.get("lang", "")))
    return trial


def of_corpus(corpus: Path, work: Path, planted: Path | None = None) -> Trial:
    """A copy of a real archive. With and without planted notes it has one root, and so one score store."""
    root = _fresh(work / corpus.name)
    shutil.copytree(corpus, root, dirs_exist_ok=True, symlinks=True)
    if planted is None:
        return Trial(corpus.name, root)
    trial = Trial(f"planted in {corpus.name}", root, paths=(PLANTED,))
    for number, row in enumerate(rows_of(planted)):
        path = _write_note(root, f"{PLANTED}/{number}.md", row["title"], row["text"])
        trial.cases.append(Case(path, row["against"], row["label"] == "contradiction", line=row["line"]))
    return trial


def of_bookshelf(work: Path) -> Trial:
    root = _fresh(work / "bookshelf")
    shutil.copytree(DATA.parent.parent / "examples/bookshelf", root, dirs_exist_ok=True)
    cases = [
        Case(row["a"], row["b"], True, "story" if row["story"] else "plain", tension=row["tension"])
        for row in rows_of(DATA / "bookshelf.jsonl")
    ]
    return Trial("bookshelf", root, cases)
