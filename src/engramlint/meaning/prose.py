"""The standing claims in a note's paragraphs and bullets.

Most noise in real archives comes from lines that claim nothing about how things stand: rejected options,
reports of past events, navigation and to-dos. Those are left out here, before any model runs.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from engramlint.archive.engram import Engram
from engramlint.archive.parts import Block
from engramlint.meaning import lexicon, wording
from engramlint.regex import lazy

# A note this short says one thing, however it is worded.
_SHORT_NOTE_BLOCKS = 4
_BRIEF_CHARACTERS = 800
_KEPT_WHOLE = 160
_MERGED_AT_MOST = 260
_LABEL = lazy(r"(?:\*\*|__)([^*_]{1,50}?)(?::(?:\*\*|__)|(?:\*\*|__):)\s*|([A-ZÄÖÜ][\w ]{1,24}):(?:\s+|$)")
_CLAIM_LABEL = lazy(r"\W*(?:statement|rule|decision|policy|regel|entscheidung)[*_]*:", re.IGNORECASE)
_CODE = lazy(r"`[^`]*+`|\S+://\S+|[\w.~-]*+/[\w./*-]++")
_RELATION = lazy(r"""(?:[\w-]+|"[^"]+"):{0,2} \[\[""")
# The edge of an admonition in MkDocs, Docusaurus or MyST, or of a callout in Obsidian or on GitHub.
_BOX_MARKER = lazy(
    r'(?:!!!|\?\?\?\+?) ?[\w-]++(?: inline(?: end)?)?(?: ".*")?|:{3,}+(?: ?[\w{].*)?|\[!\w++\][+-]?'
)
_TAG = lazy(r"(?<!\S)#([\w-]+)")


class Passage(NamedTuple):
    """A span of a block's text."""

    block: Block
    start: int
    end: int
    headings: tuple[str, ...]


def is_short_note(engram: Engram) -> bool:
    return len(engram.blocks) <= _SHORT_NOTE_BLOCKS


def is_brief(engram: Engram) -> bool:
    return is_short_note(engram) and sum(len(block.text) for block in engram.blocks) <= _BRIEF_CHARACTERS


def passages(engram: Engram) -> Iterator[Passage]:
    is_short = is_short_note(engram)
    only_decisions = _is_decision_record(engram) or (
        not is_short and lexicon.RECORD_TITLE.search(engram.title)
    )
    top = engram.headings[0].text if engram.headings and engram.headings[0].level == 1 else None
    for block, lead_ins in _with_lead_ins(engram.blocks):
        headings = block.headings[1:] if block.headings[:1] == (top,) else block.headings
        in_decision = any(map(lexicon.DECISION_HEADING.match, headings))
        if (only_decisions and not in_decision) or (block.quoted and not is_short):
            continue
        if any(map(_holds_no_claims, (*headings, *lead_ins))) or is_struck_off(block.text):
            continue
        if only_decisions and lexicon.CONTEXT_HEADING.match(headings[-1].split()[-1]):
            continue
        shown = (*headings, *(lead for lead in lead_ins if len(lead.split()) <= 4))
        for start, end in _labelled_parts(block):
            for span in _claims(block.text, start, end, lenient=is_short or in_decision):
                yield Passage(block, *span, shown)


def is_struck_off(text: str) -> bool:
    return "#" in text and not lexicon.NOT_SO_TAGS.isdisjoint(_TAG.findall(text.lower()))


def _is_decision_record(engram: Engram) -> bool:
    sections = [heading.text for heading in engram.headings if heading.level <= 2]
    has_context = any(map(lexicon.CONTEXT_HEADING.match, sections))
    return has_context and any(map(lexicon.DECISION_HEADING.match, sections[1:]))


@lru_cache(maxsize=4096)
def _holds_no_claims(heading: str) -> bool:
    text = wording.plain(heading[:200]).lstrip("0123456789. ")
    first_part = re.split(r":| \(| - ", text)[0]
    # In a longer heading, a word such as "history" is the topic and not the kind of section.
    is_kind = len(first_part.split()) <= 4 and lexicon.NO_CLAIMS_BELOW.search(first_part)
    return bool(is_kind or lexicon.NOT_IN_FORCE.search(text) or lexicon.NO_CLAIMS_HEADING.match(first_part))


def _with_lead_ins(blocks: tuple[Block, ...]) -> Iterator[tuple[Block, tuple[str, ...]]]:
    """Each block with the paragraph or items that introduce it, such as "Alternatives:"."""
    open_leads: list[Block] = []
    for block in blocks:
        open_leads = [
            lead for lead in open_leads if lead.depth < block.depth and lead.headings == block.headings
        ]
        yield block, tuple(wording.plain(lead.lines[-1][-200:]).rstrip(":") for lead in open_leads)
        last = block.lines[-1]
        if last.rstrip("*_").endswith(":") or (last.startswith("**") and last.endswith("**")):
            open_leads.append(block)


def _labelled_parts(block: Block) -> Iterator[tuple[int, int]]:
    """A paragraph of `**Label**: text` lines is that many parts. Some labels say that theirs is no claim."""
    spans: list[tuple[int, int]] = []
    offset = 0
    for line in block.lines:
        if not _BOX_MARKER.fullmatch(line.strip()):
            goes_on = spans and spans[-1][1] == offset - 1
            is_labelled = line.startswith(("**", "__")) and _LABEL.match(line)
            spans.append((spans.pop()[0] if goes_on and not is_labelled else offset, offset + len(line)))
        offset += len(line) + 1
    text = block.text
    for start, end in spans:
        label = _LABEL.match(text, start, end)
        if not label or not _holds_no_claims(label[1] or label[2]):
            yield start, end


def without_empty_label(text: str) -> str:
    label = _LABEL.match(text)
    return text[label.end() :] if label and lexicon.EMPTY_HEADING.match(label[1] or label[2]) else text


def _claims(text: str, start: int, end: int, *, lenient: bool) -> list[tuple[int, int]]:
    part = text[start:end]
    if _RELATION.match(part) or lexicon.NOT_A_CLAIM_START.match(part):
        return []
    lenient = lenient or bool(_CLAIM_LABEL.match(part))
    if len(part) <= _KEPT_WHOLE and is_claim(part, lenient=lenient):
        return [(start, end)]
    spans: list[tuple[int, int]] = []
    for first, last in wording.sentences(part):
        if not is_claim(part[first:last], lenient=lenient):
            continue
        if first and lexicon.ANAPHOR.match(part, first):
            # "It", "this" and the like mean little without the sentence before.
            if spans and spans[-1][1] >= first - 2 and last - spans[-1][0] <= _MERGED_AT_MOST:
                spans[-1] = (spans[-1][0], last)
                continue
            if not lenient and not lexicon.CHANGE.search(part, first, last):
                continue
        spans.append((first, last))
    return [(start + first, start + last) for first, last in spans]


def is_claim(markdown: str, *, lenient: bool) -> bool:
    """Whether a sentence states a fact or a rule. `lenient` does not ask for a verb or the present tense."""
    text = wording.plain(without_empty_label(markdown))
    if not text or text.endswith(("?", ":")) or lexicon.NOT_A_CLAIM_START.match(text):
        return False
    unlinked = wording.LINK.sub(" ", markdown) if "[" in markdown else markdown
    words = [word for word in wording.words(_CODE.sub(" ", unlinked)) if not word.isdigit()]
    is_navigation = wording.LINK.match(markdown) and unlinked.lstrip(" *").startswith(
        ("-", "–", "—", ":", "(")
    )
    if is_navigation or not is_more_than_a_label(unlinked) or "{{" in text:
        return False
    if lenient:
        return True
    is_sentence = text.rstrip("\"')”").endswith((".", "!", "。"))
    has_auxiliary = not lexicon.AUXILIARIES.isdisjoint(words)
    if len(words) < (3 if is_sentence or has_auxiliary else 4):
        return is_sentence and _is_unspaced_script(words)
    if not (is_sentence or has_auxiliary or not lexicon.VERBS.isdisjoint(words)):
        return False
    return not _reports_an_event(text, words)


def is_more_than_a_label(text: str) -> bool:
    """A heading, a name or a bare number anchors nothing."""
    words = wording.words(text)
    lettered = [word for word in words if not word[0].isdigit()]
    has_enough = len(lettered) >= 2 or (bool(lettered) and len(words) > 2) or _is_unspaced_script(lettered)
    return has_enough and not text.startswith("# ")


def _is_unspaced_script(words: list[str]) -> bool:
    """In Thai, Chinese or Japanese a whole clause is one run of letters."""
    return any(len(word) > 5 and ord(word[0]) >= 0x0E00 for word in words)


def _reports_an_event(text: str, words: list[str]) -> bool:
    if lexicon.INCIDENT_REFERENCE.search(text):
        return bool(lexicon.PAST.search(text))
    if words[0] in lexicon.VERBS or lexicon.CHANGE.search(text):
        return False
    present = (lexicon.AUXILIARIES - {"not", "no", "only", "nicht", "nur"}).intersection(words)
    if lexicon.PLAIN_PAST.search(text):
        return not present
    has_present_verb = any(word in lexicon.VERBS and word.endswith("s") for word in words)
    return bool(lexicon.PAST.search(" ".join(words[:4]))) and not present and not has_present_verb
