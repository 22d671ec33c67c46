"""Read the labelled pairs, derive more from each world, and split off the validation set."""

import hashlib
import json
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

DATA = Path(__file__).parent / "data"
VALIDATION_SHARE = 0.06
MINED_PER_GROUP = 0.6
LINE = re.compile(r"(?:A|(?P<sign>[+-])\s*(?P<kind>[\w-]+))\s+(?P<lang>en|de)\s*\|(?P<rest>.*)")


@dataclass(frozen=True)
class Statement:
    title: str
    text: str
    lang: str = ""

    def __str__(self) -> str:
        return f"{self.title}: {self.text}" if self.title else self.text


@dataclass(frozen=True)
class Pair:
    a: Statement
    b: Statement
    contradiction: bool
    kind: str
    lang: str
    unit: str  # The world, or the anchor where there is none. A unit is never split.

    @property
    def key(self) -> str:
        return f"{self.a}\n{self.b}"

    @property
    def is_written(self) -> bool:
        """Whether it was written as a pair, and not put together from a world's lines."""
        return self.kind not in ("neighbour", "sibling", "stray")

    @property
    def held_out(self) -> bool:
        return _draw(self.unit) < VALIDATION_SHARE

    def is_among(self, derived: float = 1.0, german: float = 1.0) -> bool:
        """Whether it stays when only these shares of the derived pairs and of those with German do."""
        return _draw(self.key) < (1 if self.is_written else derived) * (1 if self.lang == "en" else german)

    def as_row(self) -> dict[str, str]:
        return {
            "lang": self.lang,
            "label": "contradiction" if self.contradiction else "compatible",
            "class": self.kind,
            "title_a": self.a.title,
            "a": self.a.text,
            "title_b": self.b.title,
            "b": self.b.text,
        }


# An anchor, then (contradicts, class, statement) for each line under it.
Group = tuple[Statement, list[tuple[bool, str, Statement]]]


def _draw(text: str) -> float:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4]) / 2**32


def load(names: Iterable[str]) -> list[Pair]:
    """Return the pairs of these files or patterns under data/, without duplicates."""
    pairs: dict[str, Pair] = {}
    for path in (path for name in names for path in sorted(DATA.glob(name)) or [DATA / name]):
        for pair in _read_rows(path) if path.suffix == ".jsonl" else _read_worlds(path):
            pairs.setdefault(pair.key, pair)
    return list(pairs.values())


def _read_rows(path: Path) -> Iterator[Pair]:
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        a, b = Statement(row["title_a"], row["a"]), Statement(row["title_b"], row["b"])
        yield Pair(a, b, row["label"] == "contradiction", row["class"], row["lang"], row["a"])


def _read_worlds(path: Path) -> Iterator[Pair]:
    for world, groups in _parse(path).items():
        for anchor, lines in groups:
            for contradiction, kind, line in lines:
                yield _pair(anchor, line, contradiction, kind, world)
            # What contradicts the anchor contradicts its paraphrase.
            against = [(kind, line) for contradiction, kind, line in lines if contradiction]
            same = [line for contradiction, kind, line in lines if not contradiction and kind == "paraphrase"]
            if against and same:
                yield _pair(same[0], against[0][1], True, against[0][0], world)
            # In a real archive, most related lines merely say further things about one subject.
            true = [line for contradiction, _, line in lines if not contradiction]
            for a, b in zip(true[::2], true[1::2], strict=False):
                yield _pair(a, b, False, "sibling", world)
        for a, b in _neighbours(groups):
            yield _pair(a, b, False, "neighbour", world)
        for a, b in _strays(groups):
            yield _pair(a, b, False, "stray", world)


def _pair(a: Statement, b: Statement, contradiction: bool, kind: str, world: str) -> Pair:
    return Pair(a, b, contradiction, kind, a.lang if a.lang == b.lang else "mixed", world)


def _parse(path: Path) -> dict[str, list[Group]]:
    worlds: dict[str, list[Group]] = defaultdict(list)
    world = path.stem
    group: Group | None = None
    for number, raw in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        line = raw.strip()
        if line.startswith("# world:"):
            world, group = line.partition(":")[2].strip(), None
        if not line or line.startswith("#"):
            continue
        match = LINE.fullmatch(line)
        title, _, text = match["rest"].partition(" | ") if match else ("", "", "")
        if match and text.strip() and not match["sign"]:
            group = (Statement(title.strip(), text.strip(), match["lang"]), [])
            worlds[world].append(group)
        elif match and text.strip() and group:
            statement = Statement(title.strip(), text.strip(), match["lang"])
            group[1].append((match["sign"] == "+", match["kind"], statement))
        else:
            print(f"{path.name}:{number}: skipped: {line[:80]}", file=sys.stderr)
            if line[0] not in "+-":
                group = None  # The lines under a broken anchor must not join the group before it.
    return worlds


def _neighbours(groups: list[Group]) -> Iterator[tuple[Statement, Statement]]:
    """Yield the most alike true statements of different groups, each at most once."""
    lines = _lines(groups, contradicting=False)
    vectors = _tf_idf([line for _, line in lines])
    ranked = sorted(
        (-_likeness(vectors[i], vectors[j]), i, j)
        for i, j in combinations(range(len(lines)), 2)
        if lines[i][0] != lines[j][0] and lines[i][1].text != lines[j][1].text
    )
    used: set[int] = set()
    for _, i, j in ranked:
        if len(used) >= 2 * MINED_PER_GROUP * len(groups):
            return
        if used.isdisjoint((i, j)):
            used.update((i, j))
            yield lines[i][1], lines[j][1]


def _strays(groups: list[Group]) -> Iterator[tuple[Statement, Statement]]:
    """Yield each `+` line with the most alike true statement of another group.

    A line that only ever contradicts teaches the judge to go by its tone, whatever stands beside it.
    """
    false, true = _lines(groups, contradicting=True), _lines(groups, contradicting=False)
    vectors = _tf_idf([line for _, line in false + true])
    for (group, line), vector in zip(false, vectors, strict=False):
        others = zip(true, vectors[len(false) :], strict=True)
        rivals = [(_likeness(vector, theirs), other) for (index, other), theirs in others if index != group]
        if rivals:
            yield line, max(rivals, key=lambda rival: rival[0])[1]


def _lines(groups: list[Group], *, contradicting: bool) -> list[tuple[int, Statement]]:
    """Statements with the number of their group. Anchors are among the true ones."""
    return [
        (index, line)
        for index, (anchor, rest) in enumerate(groups)
        for contradiction, _, line in [(False, "", anchor), *rest]
        if contradiction == contradicting
    ]


def _tf_idf(lines: list[Statement]) -> list[dict[str, float]]:
    stems = [sorted({word[:6] for word in re.findall(r"\w+", str(line).lower())}) for line in lines]
    counts = Counter(stem for line in stems for stem in line)
    vectors = []
    for line in stems:
        weights = {stem: math.log((1 + len(lines)) / counts[stem]) for stem in line}
        norm = math.hypot(*weights.values())
        vectors.append({stem: weight / norm for stem, weight in weights.items()})
    return vectors


def _likeness(first: dict[str, float], second: dict[str, float]) -> float:
    return sum(weight * second.get(stem, 0) for stem, weight in first.items())
