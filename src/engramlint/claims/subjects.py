"""What a claim is about, and whether that is clear enough to anchor a conflict."""

import re

from engramlint.archive.engram import Engram
from engramlint.archive.supersession import key_form
from engramlint.archive.text import fold
from engramlint.claims.model import Key, word_set
from engramlint.claims.names import Vocabulary, bare, identity, is_link

_PRONOUNS = word_set(
    "i, me, you, he, him, she, her, it, we, us, they, them, this, that, these, those, there, here, who, "
    "which, what, one, both, all, each, some, none, other, others, same, former, latter, someone, somebody, "
    "something, everyone, everybody, everything, anyone, anything, nobody, nothing, my, your, his, its, our, "
    "their, the, a, an, ich, du, er, sie, es, wir, ihr, man, der, die, das, dies, diese, dieser, dieses, "
    "jemand, alle, beide, sein, seine, ihre"
)
_POINTING_WORDS = word_set(
    "this, that, these, those, his, her, its, their, a, an, diese, dieser, dieses, sein, seine, ihr, ihre"
)
_COMMON_HEADINGS = word_set(
    "summary, overview, introduction, background, context, notes, note, details, conclusion, conclusions, "
    "status, update, updates, next steps, action items, open questions, questions, key facts, facts, "
    "key points, key findings, findings, results, observations, relations, references, decision, decisions, "
    "consequences, agenda, todo, example, examples, appendix, misc, general, index, readme, untitled, "
    "manifest, zusammenfassung, überblick, übersicht, einleitung, hintergrund, kontext, notizen, fazit, "
    "nächste schritte, offene fragen, ergebnisse"
)
_NUMBERED_HEADING = re.compile(
    r"#+ |(?:step|section|chapter|part|item|option|schritt|abschnitt|kapitel) \d+\b|\d+(?:\.\d+)*[.)] "
)
_NUMBER = re.compile(r"[\W\d_]*+(?:e[+-]?\d+)?", re.IGNORECASE)
_DAY = re.compile(r"(?<!\d)(?:19|20)\d\d-[01]\d-[0-3]\d(?!\d)")
_OCCASIONS = word_set(
    "meeting, call, lunch, dinner, coffee, visit, interview, standup, sync, 1:1, 1on1, one-on-one, check-in, "
    "catch-up, chat, session, event, episode, episodic, journal, diary, daily, log, minutes, appointment, "
    "treffen, besprechung, termin, telefonat, gespräch, protokoll, tagebuch"
)


def is_number(subject: str) -> bool:
    return bool(_NUMBER.fullmatch(subject))


def is_vague(subject: str) -> bool:
    """A pronoun, or a heading that any note might have."""
    subject = bare(subject)
    if len(subject) > 1 and subject.isupper() and fold(subject) in ("it", "us", "who"):
        return False
    folded = fold(subject)
    first, _, rest = folded.partition(" ")
    return (
        identity(subject) in _PRONOUNS
        or identity(subject) in _COMMON_HEADINGS
        or (first in _POINTING_WORDS and bool(rest))
        or bool(_NUMBERED_HEADING.match(folded))
    )


def own_subject(engram: Engram, *, by_file_name: bool) -> str:
    """The title. A dated note is about one occasion, so two calls with one person are two subjects."""
    title = engram.title
    in_name = _DAY.search(engram.path.rpartition("/")[2])
    day = in_name[0] if in_name else engram.recorded_at and engram.recorded_at.date.isoformat()
    if not day or _DAY.search(title):
        return title
    words = fold(f"{engram.type} {title}").replace("_", " ").split()
    is_occasion = not _OCCASIONS.isdisjoint(word.strip(":,") for word in words)
    return f"{title} ({day})" if is_occasion or (in_name and by_file_name) else title


class Subjects:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._keys: dict[tuple[str, str], Key] = {}

    def name(self, written: str, engram: Engram | None = None) -> str:
        if is_link(text := bare(written)):
            target, _ = self._vocabulary.follow(text, engram)
            written = own_subject(target, by_file_name=False) if target else written
        return self._vocabulary.name(written, engram)

    def key(self, name: str, relation: str) -> Key:
        """For a subject that `name` gave."""
        if (name, relation) not in self._keys:
            self._keys[name, relation] = Key(identity(name), key_form(relation))
        return self._keys[name, relation]
