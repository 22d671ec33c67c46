"""Claims in ordinary writing: observations, relation bullets, inline fields and frontmatter keys."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import NamedTuple

from engramlint.archive.dates import parse_date
from engramlint.archive.engram import Engram
from engramlint.archive.parts import LINKS_TO, Observation
from engramlint.archive.supersession import key_form
from engramlint.archive.text import fold
from engramlint.archive.values import Value
from engramlint.claims.model import Form, Place, word_set

_MAX_SENTENCE = 1000
_MAX_SUBJECT_WORDS = 8
_MAX_RELATION_WORDS = 5
_NOT_ASSERTED = word_set(
    "question, idea, hypothesis, guess, assumption, proposal, option, alternative, todo, example, "
    "rejected, deferred, out-of-scope, outdated, obsolete, retracted, frage, idee, annahme, vorschlag, "
    "beispiel, verworfen"
)
_NO_VALUE = frozenset(["", "-", "?", "tbd", "todo", "unknown", "n/a", "unbekannt"])
_PREPOSITIONS = word_set("in, at, to, by, of, on, for, from, with, as, bei, von, an, auf, aus, für, mit")
_WORD = re.compile(r"[^\W_]+")
_COPULA = r"(?:is|are|has|have|ist|sind|hat)"
_STILL = r"(?:now|currently|still|jetzt|derzeit)"
_AFTER_SUBJECT = re.compile(rf"(?:['’]s?|:| (?P<verb>{_COPULA})(?: {_STILL})?(?: an?| eine?n?)?| {_STILL})$")
_CURRENT = re.compile(r"\b(?:[Cc]urrent|[Aa]ktuelle[rs]?) $")
_BEFORE_VALUE = re.compile(rf"[*_]*+(?: ?(?:::?|=)[*_]*+ ?| (?:is|are|ist|sind|beträgt)(?: {_STILL})? )")
_OF_SUBJECT = re.compile(rf" of (.{{1,100}}?)(?: (?:is|are)(?: {_STILL})? |: )")
# With one of these, the words before a relation are no name: the sentence denies, doubts or looks back,
# or is about another relation, such as `gross margin`.
_NOT_IN_A_NAME = re.compile(
    r"(?:^| )(?:is|are|was|were|be|been|has|have|had|not|never|no|\w+n['’]t|will|would|might|could|should|"
    r"must|if|when|whether|once|formerly|previously|originally|used|maybe|perhaps|probably|allegedly|reportedly|"
    r"says?|said|thinks?|claims?|ist|war|nicht|nie|kein\w*|wenn|früher)(?: |$)|. (?:may|can|also)(?: |$)"
    r"|(?:^| )(?i:former|previous|old|next|future|gross|net|operating|target|total|average|minimum|maximum|"
    r"default|expected|estimated|planned)$"
    r"|^(?:If|When|Once|Maybe|Perhaps|Formerly|Previously|In|Before|Until|No|Wenn) "
)
_NOT_A_VALUE = re.compile(
    r"(?:not|no longer|never|neither|either|about|around|roughly|over|under|above|below|(?:more|less) than|"
    r"at (?:least|most)|up to|\w+er than|going|expected|likely|probably|maybe|nicht|etwa|mindestens) |[~<>≈]"
)
_NEXT_CLAUSE = re.compile(r"; | [–—] |,? (?:but|because|which|where|and (?:is|has|was|it|its))\b|, and ")
_BOUND = re.compile(
    r",? (?:(?P<start>since|as of|from|seit|ab)|until|through|to|bis) (?P<day>[^\s,]+(?: [^\s]+){0,2})$"
)
_FIELD_NAME = r"[*_]{0,2}(?P<name>[^\W_][\w -]{0,60}?)[*_]{0,2}::(?:[*_]{1,2}(?= ))?"
_LINE_FIELD = re.compile(rf"{_FIELD_NAME}[ \t]*(?P<value>.*)")
_BRACKET_FIELD = re.compile(rf"[\[(]{_FIELD_NAME}(?P<value>(?:\[\[[^\[\]]*+\]\]|[^\[\]()])++)[\])]")
_HIDDEN = re.compile(r"`[^`]*+`|<!--.{0,500}?-->")
_LABEL = re.compile(r"(?:(?P<subject>.{1,100}) )?(?P<name>[^\W\d][\w-]{0,60})::? (?P<value>.+)")


class Statement(NamedTuple):
    """A claim as it is written. Without a subject, it is about the note's own."""

    form: Form
    place: Place
    subject: str
    relation: str
    value: str
    valid_from: date | None = None
    valid_to: date | None = None


def statements(engram: Engram, relations: Mapping[str, str]) -> Iterator[Statement]:
    """`relations` are the declared ones, by the form in which they are compared."""
    seen = set()
    found = (_sentence(observation, relations) for observation in engram.observations)
    for statement in (*filter(None, found), *_labelled(engram)):
        form = key_form(statement.relation)
        # `- based_in:: [[Boston]]` is both a field and a relation.
        this = (statement.place.line, form, statement.form == "frontmatter" and statement.value)
        if form in relations and this not in seen and fold(statement.value) not in _NO_VALUE:
            seen.add(this)
            yield statement._replace(relation=relations[form])


def candidates(engram: Engram) -> Iterator[Statement]:
    """What would be a claim if its relation were declared, where the writing shows which word that is."""
    yield from _labelled(engram)
    for observation in filter(_asserts, engram.observations):
        if match := _LABEL.fullmatch(observation.text):
            place = Place(observation.line, observation.column, observation.end_line)
            yield Statement("observation", place, match["subject"] or "", match["name"], match["value"])


def scalar(value: Value) -> str:
    """Unquoted, `[[Note]]` is a list inside a list."""
    if value.style == "[" and len(value.items) == 1 and value.items[0].style == "[":
        return f"[[{', '.join(item.text for item in value.items[0].items)}]]"
    return value.text


def _labelled(engram: Engram) -> Iterator[Statement]:
    for name, value in engram.frontmatter.values.items():
        for item in (value,) if scalar(value) else value.items:
            if text := scalar(item):
                yield Statement("frontmatter", Place(item.line, item.column, item.end[0]), "", name, text)
    if any("::" in line for line in engram.lines):
        yield from _fields(engram)
    for link in engram.links:
        if link.relation != LINKS_TO and link.line >= engram.body_line and link.kind in ("wiki", "markdown"):
            line = engram.lines[link.line - 1]
            place = Place(link.line, len(line) - len(line.lstrip(" \t-*+")) + 1, link.line)
            rest = line[link.end_column - 1 :].rstrip(" .")
            written = line[link.column - 1 : link.end_column - 1]
            dated = _dated(Statement("relation", place, "", link.relation, written + rest))
            yield dated._replace(value=written)


def _fields(engram: Engram) -> Iterator[Statement]:
    in_comment = False
    for block in engram.blocks:
        for number, line in enumerate(block.lines, block.line):
            was_hidden, in_comment = in_comment, in_comment != (line.count("%%") % 2 == 1)
            if was_hidden or block.quoted or "::" not in line or len(line) > _MAX_SENTENCE:
                continue
            shown = line.partition("%%")[0].partition("<!--")[0]
            offset = max(0, engram.lines[number - 1].find(line))
            whole = _LINE_FIELD.fullmatch(shown)
            visible = _HIDDEN.sub(lambda match: " " * len(match[0]), shown)
            for match in [whole] if whole else _BRACKET_FIELD.finditer(visible):
                place = Place(number, offset + match.start() + 1, number)
                yield _dated(Statement("field", place, "", match["name"], match["value"].strip()))


def _asserts(observation: Observation) -> bool:
    labels = map(fold, (observation.category, *observation.tags))
    text = observation.text
    return _NOT_ASSERTED.isdisjoint(labels) and not text.endswith("?") and not text.startswith("~~")


def _sentence(observation: Observation, relations: Mapping[str, str]) -> Statement | None:
    if not _asserts(observation):
        return None
    text = " ".join(observation.text[:_MAX_SENTENCE].partition("<!--")[0].split())
    words = list(_WORD.finditer(text))[: _MAX_SUBJECT_WORDS * 2]
    folded = [fold(word[0]) for word in words]
    place = Place(observation.line, observation.column, observation.end_line)
    for first in range(len(words)):
        for last in reversed(range(first, min(len(words), first + _MAX_RELATION_WORDS))):
            relation = relations.get("".join(folded[first : last + 1]))
            start, end = words[first].start(), words[last].end()
            if relation and (parts := _parts(text[:start], folded[last], text[end:])):
                return _dated(Statement("observation", place, parts[0], relation, parts[1]))
    return None


def _parts(before: str, last_word: str, after: str) -> tuple[str, str] | None:
    """The subject and the value, from the text on both sides of a relation."""
    before = _CURRENT.sub("", before.rstrip("*"))
    # In `tax_rate` or `half-margin`, the relation is only the end of another word.
    if before and not before.endswith((" ", ".")):
        return None
    before = before.removesuffix(".").rstrip()
    link = _AFTER_SUBJECT.search(before)
    subject = before[: link.start()] if link else before
    is_article = fold(subject) in ("", "the", "der", "die", "das")
    if is_article and (owner := _OF_SUBJECT.match(after)):
        subject, value = owner[1], after[owner.end() :]
    elif joint := _BEFORE_VALUE.match(after):
        subject, value = "" if is_article else subject, after[joint.end() :]
        if ":" in joint[0] or "=" in joint[0]:
            return (subject, value) if _is_name(subject) else None
    elif after.startswith(" of ") and link and link["verb"]:
        value = after.removeprefix(" of ")
    elif after.startswith(" ") and (last_word in _PREPOSITIONS or _starts_a_name(after[1:])):
        value = after[1:]
    else:
        return None
    value = _NEXT_CLAUSE.split(value, maxsplit=1)[0]
    return (subject, value.removesuffix(".")) if _is_name(subject) and not _NOT_A_VALUE.match(value) else None


def _is_name(subject: str) -> bool:
    return subject.count(" ") < _MAX_SUBJECT_WORDS and not _NOT_IN_A_NAME.search(subject)


def _starts_a_name(text: str) -> bool:
    return text[0].isupper() or text[0].isdigit() or text[0] in "[$€£"


def _dated(statement: Statement) -> Statement:
    """With a final `since 2020` or `until 2026-03-01` taken from the value as its window."""
    value, start, end = statement.value.removesuffix("."), None, None
    while len(value) <= _MAX_SENTENCE and (bound := _BOUND.search(value)) and not start:
        try:
            day = parse_date(bound["day"], period_end=not bound["start"])
        except ValueError:
            break
        if not 1800 <= day.year <= 2200:
            break
        start, end = (day, end) if bound["start"] else (start, day)
        value = value[: bound.start()]
    # `2019 to 2021` is a value, not a value with an end.
    if not (start or end) or (not start and " to " in statement.value[len(value) :]):
        return statement
    return statement._replace(value=value, valid_from=start, valid_to=end)
