"""Relations that are written as if they had one value, but are not declared so."""

from collections import defaultdict
from typing import NamedTuple

from engramlint.archive.profiles import NOTES
from engramlint.archive.supersession import key_form
from engramlint.claims import prose
from engramlint.claims.beliefs import Beliefs
from engramlint.claims.names import identity

_MIN_USES = 2
_MIN_SHARE = 0.8
_MAX_VALUE_LENGTH = 80
_NOT_FACTS = (
    "type permalink salience source sources confidence modified updated timestamp verified generated layout "
    "parent nav_order resource schema entity source_date temporal_confidence analyzes "
    "analyzed_hash see see_also related related_to relates_to links_to note todo example summarizes"
    " derived_from split_into"
)
_BOOKKEEPING = frozenset(
    key_form(word)
    for words in (*NOTES.keys.values(), *NOTES.relations.values(), _NOT_FACTS.split())
    for word in words
)


class Suggestion(NamedTuple):
    relation: str
    engrams: int
    subjects: int
    disagreements: int
    """Subjects to which different engrams give different values."""


def suggest(beliefs: Beliefs) -> list[Suggestion]:
    """A relation qualifies if an engram hardly ever gives one subject two values for it."""
    uses: dict[str, dict[tuple[str, str], set[str]]] = defaultdict(lambda: defaultdict(set))
    spellings: dict[str, str] = {}
    written = [(claim.engram, claim.subject, claim.relation, claim.value) for claim in beliefs.claims]
    for engram in beliefs.archive.engrams:
        if engram.is_in_force(beliefs.today):
            found = prose.candidates(engram)
            written += [(engram, each.subject or engram.title, each.relation, each.value) for each in found]
    for engram, subject, relation, value in written:
        form = key_form(relation)
        if (
            form not in _BOOKKEEPING
            and form not in beliefs.config.single_valued
            and len(value) <= _MAX_VALUE_LENGTH
        ):
            spellings.setdefault(form, relation)
            uses[form][identity(subject), engram.path].add(identity(value))
    suggestions = []
    for form, values in uses.items():
        engrams = len({path for _, path in values})
        if engrams >= _MIN_USES and sum(len(each) == 1 for each in values.values()) >= _MIN_SHARE * len(
            values
        ):
            by_subject: dict[str, set[frozenset[str]]] = defaultdict(set)
            for (subject, _), each in values.items():
                by_subject[subject].add(frozenset(each))
            disagreements = sum(len(each) > 1 for each in by_subject.values())
            suggestions.append(Suggestion(spellings[form], engrams, len(by_subject), disagreements))
    return sorted(suggestions, key=lambda suggestion: (-suggestion.engrams, suggestion.relation))
