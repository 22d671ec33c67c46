"""Setting a note's status and last day, in its own words and place."""

import re
from datetime import date, timedelta

from engramlint.answers import frontmatter
from engramlint.answers.draft import Draft, Refusal, Splice
from engramlint.answers.linking import Linker, own_key
from engramlint.archive.engram import Engram
from engramlint.archive.parts import SUPERSEDED_BY

SUPERSEDED, DEPRECATED = "superseded", "deprecated"
_GERMAN_STATUS = re.compile(
    "akzeptiert|angenommen|aktiv|aktuell|gültig|beschlossen|genehmigt|freigegeben|"
    "in kraft|entwurf|vorgeschlagen"
)
_GERMAN = {
    SUPERSEDED: "ersetzt",
    DEPRECATED: "veraltet",
    "by": "durch",
    "was": "vorher",
    "until": "gültig bis",
}
_ENGLISH = {"until": "valid until"}
_WRITTEN_DAY = re.compile(r"\((?:valid until|gültig bis) ([\d-]{10})\)")
_LETTER = re.compile(r"[^\W\d_]")
_WORDS_IN_A_BARE_STATUS = 2
_END_KEYS = {
    "start_date": "end_date",
    "gültig_ab": "gültig_bis",
    "gueltig_ab": "gueltig_bis",
}


def set_standing(
    draft: Draft, linker: Linker, word: str, until: date | None, successor: Engram | None
) -> None:
    """An ADR names its successor in its status. Without frontmatter, its last day goes there too."""
    engram = draft.engram
    if until and engram.valid_from and until < engram.valid_from.date:
        start = engram.valid_from
        place = f"{engram.path}:{start.line}"
        raise Refusal(
            f"{place}: `{start.key}` is {start.date}, so it cannot end on {until}; give a later day"
        )
    in_body = bool(engram.status.text) and not engram.status.in_frontmatter
    in_words = until if in_body and not engram.frontmatter.format else None
    if engram.status.word != word:
        if in_body:
            _in_body(draft, word, linker.link(engram, successor) if successor else "", in_words)
        else:
            has_key = own_key(engram, SUPERSEDED_BY)
            _in_frontmatter(
                draft, word, linker.adr_name(engram, successor) if successor and not has_key else ""
            )
        if not draft.engram.is_retired:
            raise draft.refusal(f"`{word}` would not be read as retired", engram.status.line)
    elif in_words:
        _date_in_status(draft, in_words)
    if until and not in_words and not (engram.valid_to and engram.valid_to.date == until):
        after = engram.valid_from.key if engram.valid_from else own_key(draft.engram, "status") or ""
        frontmatter.set_value(draft, _end_key(engram, linker), until, after=after)


def last_day_before(old: Engram, new: Engram) -> date | None:
    """The eve of the successor's start, if it has one and that lies in the old engram's window."""
    start, end = old.window
    if new.valid_from and start < new.valid_from.date <= end:
        return new.valid_from.date - timedelta(days=1)
    return None


def _in_frontmatter(draft: Draft, word: str, successor: str | None) -> None:
    engram = draft.engram
    key = own_key(engram, "status") or "status"
    value = engram.frontmatter.values.get(key)
    keys = (key, 0) if value and isinstance(value.data, tuple) and len(value.data) == 1 else (key,)
    text = word if engram.profile.strict else _cased_like(engram.status.text, _say(engram, word))
    if successor:
        text += f" {_say(engram, 'by')} {successor}"
    if _says_more(engram) and not engram.profile.strict:
        text += f"; {_say(engram, 'was')}: {engram.status.text}"
    frontmatter.set_value(draft, keys, text)


def _in_body(draft: Draft, word: str, link: str, until: date | None) -> None:
    engram, status = draft.engram, draft.engram.status
    text = _cased_like(status.text, _say(engram, word))
    text += f" {_say(engram, 'by')} {link}" if link else ""
    text += f" ({_say(engram, 'until')} {until})" if until else ""
    start = draft.offset((status.line, status.column))
    if _says_more(engram):
        draft.splice([Splice(start, start, f"{text}; {_say(engram, 'was')}: ")])
        return
    # Emphasis around the word stays; a tick or a green dot would now mislead.
    marks = re.fullmatch(r"([*_]*)(.*?)([*_.]*)", status.text)
    assert marks is not None
    opening = "".join(re.findall(r"[*_]", re.split(_LETTER, marks[2])[0]))
    draft.splice([Splice(start + marks.start(2), start + marks.end(2), opening + text)])


def _date_in_status(draft: Draft, until: date) -> None:
    status = draft.engram.status
    start, written = draft.offset((status.line, status.column)), _WRITTEN_DAY.search(status.text)
    if written:
        draft.splice([Splice(start + written.start(1), start + written.end(1), str(until))])
    else:
        end = start + len(status.text)
        draft.splice([Splice(end, end, f" ({_say(draft.engram, 'until')} {until})")])


def _says_more(engram: Engram) -> bool:
    """Whether the status is more than its word, as in `Accepted on 1 May` or `accepted; supersedes ADR-3`."""
    text = engram.status.text
    return bool(re.search(r"[\d\[]", text)) or len(re.findall(r"\w+", text)) > _WORDS_IN_A_BARE_STATUS


def _say(engram: Engram, word: str) -> str:
    is_german = _GERMAN_STATUS.fullmatch(engram.status.word) or engram.status.text.lower().startswith(
        "ersetzt"
    )
    return (_GERMAN if is_german else _ENGLISH).get(word, word)


def _cased_like(model: str, word: str) -> str:
    first = re.search(r"[^\W\d_]+", model)
    if first and first[0][0].isupper():
        return word.upper() if first[0].isupper() else word.capitalize()
    return word


def _end_key(engram: Engram, linker: Linker) -> str:
    if engram.profile.strict:
        return "valid_to"
    paired = _END_KEYS.get(engram.valid_from.key) if engram.valid_from else None
    return own_key(engram, "valid_to") or paired or linker.usual_key("valid_to")
