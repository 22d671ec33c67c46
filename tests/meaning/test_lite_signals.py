import pytest

from engramlint.meaning import lite, signals


def signs(first, second):
    found = signals.clashes(signals.read_line("Note", first), signals.read_line("Note", second))
    return {name for name, holds in found.items() if holds}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("The gate is locked", "The gate is not locked", {"negation"}),
        ("The gate is never locked", "The gate isn't locked", set()),
        ("The trial lasts 2 weeks", "The trial lasts 30 days", {"value"}),
        ("The trial lasts 2 weeks", "The trial lasts 14 days", set()),
        ("Choir is on Mondays", "Chor ist am Dienstag", {"value"}),
        ("Choir is on Mondays", "Chor ist am Montag", set()),
        ("We keep three hens", "We keep 3 hens", set()),
        ("A helmet is required", "A helmet is optional", {"opposite"}),
        ("I live in Lyon", "I moved to Ghent", {"change"}),
        ("The fence is green", "The fence is wooden", set()),
    ],
)
def test_signs_of_a_conflict(first, second, expected):
    assert signs(first, second) == signs(second, first) == expected


def test_likeness_with_changed_words_is_no_finding():
    pair = lite.Pair(("Fence", "The fence is green"), ("Fence", "The fence is wooden"), 0.99)
    assert lite.probabilities([pair]) == [0]


def test_the_score_does_not_depend_on_the_order_or_on_other_pairs():
    first, second = ("Gate", "The yard gate is locked at night"), ("Yard", "We never lock the yard gate")
    other = lite.Pair(("Hens", "We keep 3 hens"), ("Hens", "We keep 5 hens"), 0.97)
    (alone,) = lite.probabilities([lite.Pair(first, second, 0.93)])
    assert 0 < alone == pytest.approx(lite.probabilities([other, lite.Pair(second, first, 0.93)])[1])
