"""Reading every claim of an archive: the `claims` lists, ordinary writing, and what is retracted."""

from collections.abc import Iterator, Mapping
from datetime import date

from engramlint.archive.archive import Archive
from engramlint.archive.dates import parse_date
from engramlint.archive.engram import Engram
from engramlint.archive.values import Value
from engramlint.claims import prose
from engramlint.claims.config import ClaimsConfig
from engramlint.claims.model import RETRACTIONS_KEY, Claim, Key, Malformed, Place, split_key
from engramlint.claims.names import Vocabulary, bare, identity, is_link
from engramlint.claims.subjects import Subjects, is_number, is_vague, own_subject
from engramlint.errors import did_you_mean

_CLAIM_KEYS = (
    *("subject", "relation", "value", "valid_from", "valid_to"),
    *("source", "confidence", "based_on", "note"),
)
_RETRACTION_KEYS = ("claim", "value", "valid_from", "reason", "by", "at")


class _Fault(Exception):
    def __init__(self, message: str, value: Value) -> None:
        self.malformed = Malformed(message, value.line, value.column)


def confidence_of(text: str) -> float | None:
    try:
        number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return None
    return number if 0 <= number <= 1 else None


class Reading:
    """`claims` are in the order of their files and lines."""

    def __init__(self, archive: Archive, config: ClaimsConfig) -> None:
        self.vocabulary = Vocabulary(archive, config.aliases)
        self.malformed: list[tuple[Engram, Malformed]] = []
        self._subjects = Subjects(self.vocabulary)
        self._relations = config.relations
        engrams = [engram for engram in archive.engrams if engram.readable and not engram.is_template]
        # The lists come first, since a relation that a claim is based on is worth reading elsewhere too.
        by_engram = {engram: list(self._listed(engram)) for engram in engrams}
        for engram, claims in by_engram.items():
            claims += self._written(engram, self._relations)
            claims.sort(key=lambda claim: claim.place)
            self._retract(engram, claims)
        self.claims = [claim for claims in by_engram.values() for claim in claims]
        self._set_headings_aside()

    def key(self, subject: str, relation: str, engram: Engram | None = None) -> Key:
        return self._subjects.key(self._subjects.name(subject, engram), relation)

    def _listed(self, engram: Engram) -> Iterator[Claim]:
        entries = engram.frontmatter.values.get("claims")
        for entry in entries.items if entries else ():
            try:
                yield self._entry(engram, entry)
            except _Fault as fault:
                self._skip(engram, "claim", fault)

    def _entry(self, engram: Engram, entry: Value) -> Claim:
        fields = _fields(entry, _CLAIM_KEYS, required=("relation", "value"))
        written, relation, value = (_text(fields, name) for name in ("subject", "relation", "value"))
        if "." in relation:
            raise _Fault("a relation cannot contain a dot", fields["relation"])
        statement = prose.Statement(
            "claims",
            Place(entry.line, entry.column, entry.end[0]),
            written,
            relation,
            value,
            _day(fields, "valid_from"),
            _day(fields, "valid_to"),
        )
        if statement.valid_from and statement.valid_to and statement.valid_to < statement.valid_from:
            raise _Fault("`valid_to` is before `valid_from`", fields["valid_to"])
        claim = self._claim(engram, statement)
        claim.source = _text(fields, "source") or claim.source
        if text := _text(fields, "confidence"):
            claim.confidence = confidence_of(text)
            if claim.confidence is None:
                raise _Fault(f"`confidence: {text[:60]}` is not a number from 0 to 1", fields["confidence"])
        if "based_on" in fields:
            premises = dict(self._premise(engram, item) for item in fields["based_on"].items)
            claim.based_on = tuple(premises.items())
        return claim

    def _premise(self, engram: Engram, item: Value) -> tuple[Key, str]:
        if not (parts := split_key(item.text)):
            raise _Fault(f"`based_on` takes keys of the form Subject.relation, not `{item.text[:60]}`", item)
        key = self.key(*parts, engram)
        self._relations.setdefault(key.relation, parts[1])
        return key, item.text

    def _written(self, engram: Engram, relations: Mapping[str, str]) -> Iterator[Claim]:
        for statement in prose.statements(engram, relations) if relations else ():
            claim = self._claim(engram, statement)
            if not is_link(statement.subject) and is_vague(statement.subject or engram.title):
                claim.anchors = False
            yield claim

    def _claim(self, engram: Engram, statement: prose.Statement) -> Claim:
        written = statement.subject or own_subject(engram, by_file_name=statement.form != "claims")
        subject = self._subjects.name(written, engram)
        values = engram.frontmatter.values
        return Claim(
            engram,
            statement.place,
            statement.form,
            self._subjects.key(subject, statement.relation),
            subject if is_link(bare(written)) else written.strip("*`"),
            statement.relation,
            statement.value,
            statement.valid_from or (engram.valid_from.date if engram.valid_from else None),
            statement.valid_to or (engram.valid_to.date if engram.valid_to else None),
            (values["source"].text if "source" in values else "") or engram.author,
            confidence_of(values["confidence"].text) if "confidence" in values else None,
            anchors=not is_number(written) and not is_number(subject),
        )

    def _retract(self, engram: Engram, claims: list[Claim]) -> None:
        entries = engram.frontmatter.values.get(RETRACTIONS_KEY)
        reasons: dict[tuple[Key, str, date | None], str] = {}
        for entry in entries.items if entries else ():
            try:
                fields = _fields(entry, _RETRACTION_KEYS, required=("claim", "value"))
                if not (parts := split_key(_text(fields, "claim"))):
                    raise _Fault("`claim` is not a key of the form Subject.relation", fields["claim"])
                key, value = self.key(*parts, engram), identity(_text(fields, "value"))
                reasons[key, value, _day(fields, "valid_from")] = _text(fields, "reason") or "no reason given"
            except _Fault as fault:
                self._skip(engram, "retraction", fault)
        for claim in claims if reasons else ():
            stated = (claim.key, identity(claim.value))
            claim.retraction = reasons.get((*stated, claim.valid_from)) or reasons.get((*stated, None), "")

    def _skip(self, engram: Engram, kind: str, fault: _Fault) -> None:
        message = f"this {kind} is ignored: {fault.malformed.message}"
        self.malformed.append((engram, fault.malformed._replace(message=message)))

    def _set_headings_aside(self) -> None:
        """A subject that only repeats a section's heading anchors nothing, unless it is known elsewhere."""
        sections: dict[Engram, set[str]] = {}
        echoes, known = [], set()
        for claim in self.claims:
            if claim.form == "observation" and claim.engram not in sections:
                sections[claim.engram] = {identity(h.text) for h in claim.engram.headings if h.level > 1}
            if claim.form == "observation" and claim.key.subject in sections[claim.engram]:
                echoes.append(claim)
            else:
                known.add(claim.key.subject)
        for claim in echoes:
            if claim.key.subject not in known and not self.vocabulary.is_known(claim.subject):
                claim.anchors = False


def _fields(entry: Value, allowed: tuple[str, ...], required: tuple[str, ...]) -> dict[str, Value]:
    if not entry.mapping:
        raise _Fault(f"it is not a mapping with `{required[0]}` and `{required[1]}`", entry)
    for name, value in entry.mapping.items():
        if name not in allowed:
            advice = (
                "; quote a value that contains a comma" if value.data is None else did_you_mean(name, allowed)
            )
            raise _Fault(f"unknown key `{name[:60]}`{advice}", value)
    for name in required:
        if not _text(entry.mapping, name):
            raise _Fault(f"it has no `{name}`", entry)
    return entry.mapping


def _text(fields: Mapping[str, Value], name: str) -> str:
    if name not in fields:
        return ""
    text = prose.scalar(fields[name])
    if not text and isinstance(fields[name].data, tuple | dict):
        raise _Fault(f"`{name}` must be a single value", fields[name])
    return text


def _day(fields: Mapping[str, Value], name: str) -> date | None:
    text = _text(fields, name)
    try:
        return parse_date(text, period_end=name == "valid_to") if text else None
    except ValueError as error:
        raise _Fault(f"`{name}: {text[:60]}` {error}", fields[name]) from None
