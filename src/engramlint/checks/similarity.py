"""How alike two texts are, as Crystalline measures it."""

from collections import Counter
from collections.abc import Iterable
from operator import add

from engramlint.checks.graph import Clusters

_SEPARATORS = str.maketrans("", "", "-_ ")


def bigrams(normed: str) -> Counter[str]:
    return Counter(map(add, normed, normed[1:]))


def dice(first: Counter[str], second: Counter[str]) -> float:
    shared = sum(min(first[pair], second[pair]) for pair in first.keys() & second.keys())
    return 2 * shared / (first.total() + second.total()) if shared else 0.0


def variant_groups(spellings: Iterable[str]) -> list[list[str]]:
    """Spellings that differ only in separators or a final `s` or `es`. Lone ones are left out."""
    clusters: Clusters[str] = Clusters()
    by_form: dict[str, str] = {}
    for spelling in spellings:
        first = by_form.setdefault(spelling.translate(_SEPARATORS), spelling)
        if first != spelling:
            clusters.join(first, spelling)
    for form, spelling in by_form.items():
        for singular in {form[:-1], form.removesuffix("es")} if form.endswith("s") else ():
            if singular and singular != form and singular in by_form:
                clusters.join(by_form[singular], spelling)
    return clusters.groups()
