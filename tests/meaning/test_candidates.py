import random
from types import SimpleNamespace

import numpy as np
import pytest

from engramlint.meaning import candidates, gates, neighbours, statements
from engramlint.meaning.candidates import Search, find_candidates
from engramlint.meaning.similarity import STEPS, Similarities
from engramlint.meaning.statements import Statement

ALWAYS = (SimpleNamespace(toordinal=lambda: 0), SimpleNamespace(toordinal=lambda: 9))
OPEN_GATE = SimpleNamespace(joined={})
WORDS = [a + b + c + "x" for a in "bdfgklmprt" for b in "aeiou" for c in "bdfgklmprt"]


class Note:
    window = ALWAYS


def lines_on_subjects(count, subjects, seed=0):
    """Lines about one subject share some of their words, and lie near each other."""
    rng = np.random.default_rng(seed)
    centres, notes = rng.normal(size=(subjects, 384)), [Note() for _ in range(count // 3)]
    chosen = rng.integers(subjects, size=count)
    vectors = 3 + centres[chosen] + rng.normal(size=(count, 384)) * rng.uniform(0.2, 1.5, (count, 1))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    lines = []
    for number, subject in enumerate(chosen):
        text = " ".join([WORDS[subject % len(WORDS)], *rng.choice(WORDS, 3), rng.choice(["the", "für"])])
        lines.append(Statement(notes[number % len(notes)], text, text, WORDS[number % 7], number, 1, 1, 1))
    return lines, vectors.astype(np.float16).astype(np.float32)


def numbers(found):
    return {(pair.first.line, pair.second.line): pair.rank for pair in found}


def test_similarity_is_the_cosine_plus_a_share_for_words():
    texts = ["kiln glaze", "kiln firing", "Ofen für Glasur"]
    lines = [Statement(Note(), text, text, "The", 1, 1, 1, 1) for text in texts]
    every = np.arange(3)
    block = Similarities(lines, np.eye(3, dtype=np.float32)).block(every, every)
    assert block[0, 1] == pytest.approx((block[0, 0] - 1) / 2)
    assert 0 < block[0, 2] == block[2, 1] < block[0, 1]


def test_a_similarity_does_not_depend_on_its_block():
    lines, vectors = lines_on_subjects(600, 40)
    similarities, every = Similarities(lines, vectors), np.arange(600)
    rows, columns = np.divmod(np.arange(40 * 600), 600)
    whole = similarities.block(every, every)[:40].ravel()
    singly = np.concatenate([similarities.block(every[row : row + 1], every)[0] for row in range(40)])
    assert np.allclose(whole, singly, atol=1e-5)
    steps = [similarities.in_steps(rows, columns, values) for values in (whole, singly, whole + 5e-7)]
    assert (steps[0] == steps[1]).all() and (steps[0] == steps[2]).all()


def test_tiles_give_the_neighbours_of_a_full_sort(monkeypatch):
    monkeypatch.setattr(neighbours, "TILE_SIDE", 150)
    monkeypatch.setattr(neighbours, "_WAITING_PAIRS", 3000)
    lines, vectors = lines_on_subjects(600, 12)
    search, similarities, every = (
        Search(lines, vectors, OPEN_GATE),
        Similarities(lines, vectors),
        np.arange(600),
    )
    links, (least, few, ample, most) = search.links(every), search.reach
    found = {row: columns.tolist() for row, columns in neighbours.grouped(links.rows, links.columns)}
    assert len(search.surplus) == 0
    for row, values in enumerate(similarities.block(every, every)):
        steps = similarities.in_steps(np.full(600, row), every, values) / STEPS
        others = [i for i in np.argsort(-steps, kind="stable") if lines[i].engram is not lines[row].engram]
        bars = [round(least, 4)] * few + [ample] * (most - few)
        assert found[row] == [other for other, bar in zip(others, bars, strict=False) if steps[other] >= bar]


def test_links_after_a_change_are_those_of_a_new_search(monkeypatch):
    lines, vectors = lines_on_subjects(600, 12)
    old, new = np.delete(np.arange(600), [5, 300, 301]), np.delete(np.arange(600), [0, 77, 599])
    before, after = (Search([lines[i] for i in kept], vectors[kept], OPEN_GATE) for kept in (old, new))
    earlier, expected = (search.links(np.arange(597)) for search in (before, after))
    monkeypatch.setattr(Search, "links", lambda *_: pytest.fail("searched from nothing"))
    moves = np.where(np.isin(old, new), np.searchsorted(new, old), -1)
    assert np.array_equal(after.links_after(earlier, moves), expected)


@pytest.mark.parametrize("exact_up_to", [0, 10_000])
def test_a_focus_gives_exactly_its_share_of_the_pairs(monkeypatch, exact_up_to):
    monkeypatch.setattr(candidates, "EXACT_UP_TO", exact_up_to)
    lines, vectors = lines_on_subjects(1500, 200)
    focus = range(0, 1500, 100)
    whole = numbers(find_candidates(lines, vectors, OPEN_GATE))
    share = {pair: rank for pair, rank in whole.items() if set(pair) & set(focus)}
    assert numbers(find_candidates(lines, vectors, OPEN_GATE, focus)) == share != {}


def test_the_index_finds_nearly_all_pairs_and_one_new_line_moves_few(monkeypatch):
    lines, vectors = lines_on_subjects(3600, 700)
    exact = numbers(find_candidates(lines, vectors, OPEN_GATE)).keys()
    monkeypatch.setattr(candidates, "EXACT_UP_TO", 0)
    found = numbers(find_candidates(lines, vectors, OPEN_GATE)).keys()
    before = numbers(find_candidates(lines[1:], vectors[1:], OPEN_GATE)).keys()
    assert len(found & exact) >= 0.98 * len(exact) > 2000
    assert len(found - before) <= 30


def test_lines_without_a_telling_word_or_a_neighbour():
    lines = [Statement(Note(), text, text, "The", 1, 1, 1, 1) for text in ("it is", "it was")]
    assert find_candidates(lines, np.eye(2, dtype=np.float32), OPEN_GATE) == []


def random_line(rng):
    words = rng.sample(WORDS[:14], rng.choice((1, 3, 3)))
    return f"- [fact] We {rng.choice(('', 'never '))}keep {' '.join(words)} {rng.choice(('dry', 'warm'))}\n"


def random_note(rng):
    head = rng.choice(
        ["", "", "", "valid_from: 2026-06-01\n", "valid_from: 2027-02-01\nvalid_to: 2027-03-01\n"]
    )
    head = rng.choice([head, head, head, "valid_to: 2027-01-01\n"])
    link = rng.choice([""] * 4 + [f"- supersedes [[n{rng.randrange(60)}]]\n"])
    return f"---\ntitle: Store\n{head}---\n\n" + "".join(random_line(rng) for _ in range(6)) + link


@pytest.mark.parametrize("seed", range(2))
def test_findings_after_edits_are_those_of_a_run_from_nothing(vault, judge, seed):
    rng = random.Random(seed)
    vault.write({f"n{number}.md": random_note(rng) for number in range(60)})
    for step in range(8):
        name = rng.choice(sorted(path.name for path in vault.root.glob("*.md")))
        if step % 4 == 0:
            vault.write({name: vault.read(name) + random_line(rng)})
        elif step % 4 == 1:
            vault.write({name: random_note(rng), f"n{rng.randrange(70)}.md": random_note(rng)})
        elif step % 4 == 2:
            (vault.root / name).rename(vault.root / f"m{step}.md")
        else:
            (vault.root / name).unlink()
            vault.report("--select", "V302", "--budget", "0")
        assert vault.findings("--select", "V302") == vault.findings("--select", "V302", "--no-cache") != []


def test_one_new_line_reads_one_note_and_few_pairs(vault, judge, monkeypatch):
    rng = random.Random(0)
    vault.write({f"n{number}.md": random_note(rng) for number in range(60)})
    assert vault.report("--select", "V302")["summary"]["pairs_scored"] > 200
    read, gated = [], []
    monkeypatch.setattr(statements, "_read", spy(statements._read, read))
    monkeypatch.setattr(gates, "cannot_conflict", spy(gates.cannot_conflict, gated))
    monkeypatch.setattr(Search, "links", lambda *_: pytest.fail("searched from nothing"))
    clashes = sum(1 + finding["data"]["more"] for finding in vault.findings("--select", "V302"))
    assert clashes and read == gated == []
    vault.write({"new.md": "---\ntitle: Store\n---\n\n" + random_line(rng)})
    assert 0 < vault.report("--select", "V302")["summary"]["pairs_scored"] <= 30
    assert [engram.path for engram, _ in read] == ["new.md"]
    assert len(gated) <= clashes + 30


def spy(function, calls):
    return lambda *arguments: calls.append(arguments) or function(*arguments)


@pytest.mark.parametrize(("stands_alone", "expected"), [(False, 3), (True, 5)])
def test_a_line_that_stands_alone_has_more_neighbours_if_they_are_far_ahead(stands_alone, expected):
    cosines = np.array([1, *np.linspace(0.97, 0.96, 6), *np.linspace(0.8, 0.79, 12)])
    vectors = np.diag(np.sqrt(1 - cosines**2))
    vectors[:, 0] = cosines
    lines = [Statement(Note(), word, word, "The", 1, 1, 1, 1, stands_alone) for word in WORDS[: len(cosines)]]

    def chosen(vectors):
        search = Search(lines, vectors.astype(np.float32), OPEN_GATE)
        return len(search.pairs(search.links(np.array([0]))))

    assert chosen(vectors) == expected
    vectors[7:, 0] = 0.95
    assert chosen(vectors) == 3
