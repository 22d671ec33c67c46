"""Adding a relation, such as `supersedes`, where the note keeps such things."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from engramlint.answers import frontmatter
from engramlint.answers.draft import Draft, Refusal, Splice
from engramlint.answers.linking import Linker, own_key
from engramlint.archive.engram import Engram
from engramlint.archive.parts import LINKS_TO

_RELATION_BULLET = re.compile(r"""([-*+] +)(?:"[^"]+"|[\w-]+)(::?)? +\[""")
_STATUS_LABEL = re.compile("status", re.IGNORECASE)
_MEANS_NOTHING = frozenset({"", "-", "none", "n/a", "na", "false", "no", "tbd", "keine", "nothing"})


def has_relation(draft: Draft, linker: Linker, relation: str, target: Engram) -> bool:
    links = (link for link in draft.engram.links if link.relation == relation)
    return any(linker.resolve(draft.engram, link) == target.path for link in links)


def add_relation(draft: Draft, linker: Linker, relation: str, target: Engram) -> None:
    """Tries each place in turn, and keeps the first in which the relation is read back."""
    if has_relation(draft, linker, relation, target):
        return
    before = draft.engram
    refusal = draft.refusal(f"there is no place in which `{relation}` would be read")
    for write in _ways(draft, linker, relation, target):
        try:
            write()
        except Refusal as error:
            refusal = error
        if has_relation(draft, linker, relation, target) and _statements(draft.engram) == _statements(before):
            return
        draft.restore(before)
    raise refusal


def _ways(draft: Draft, linker: Linker, relation: str, target: Engram) -> Iterator[Callable[[], None]]:
    engram = draft.engram
    if key := own_key(engram, relation):
        yield lambda: _in_key(draft, key, linker.name(engram, target))
    phrase = relation.replace("_", " ").capitalize()
    if engram.status.text and not engram.status.in_frontmatter:
        yield lambda: _below_status(draft, phrase, linker.link(engram, target))
    bullets = _relation_bullets(engram)
    if bullets or engram.observations or engram.profile.strict:
        yield lambda: _as_bullet(draft, bullets, relation, linker.link(engram, target))
    if not engram.frontmatter.format:
        yield lambda: _at_end(draft, f"{phrase} {linker.link(engram, target)}.")
    if not engram.profile.strict:
        yield lambda: _in_key(draft, linker.usual_key(relation), linker.name(engram, target))
    # The end of the file may lie in a code block that is never closed.
    top = draft.line_start(engram.body_line)
    yield lambda: draft.splice([Splice(top, top, f"\n- {relation} {linker.link(engram, target)}\n\n")])


def _in_key(draft: Draft, key: str, name: str) -> None:
    value = draft.engram.frontmatter.values.get(key)
    after = own_key(draft.engram, "valid_to") or "status"
    if value is None or (not isinstance(value.data, tuple) and value.text.lower() in _MEANS_NOTHING):
        frontmatter.set_value(draft, key, name, after=after)
    else:
        frontmatter.append_item(draft, key, name)


def _below_status(draft: Draft, phrase: str, link: str) -> None:
    status = draft.engram.status
    line = draft.engram.lines[status.line - 1]
    label = line[: status.column - 1]
    if _STATUS_LABEL.search(label) and not label.startswith("#"):
        rest = " |" if label.startswith("|") else "  " if line.endswith("  ") else ""
        end = draft.line_end(status.line)
        draft.splice([Splice(end, end, f"\n{_STATUS_LABEL.sub(phrase, label)}{link}{rest}")])
        return
    end = draft.line_end(_last_line_of_block(draft.engram, status.line))
    is_item = label.strip() in ("-", "*", "+")
    draft.splice([Splice(end, end, f"\n{label}{phrase} {link}" if is_item else f"\n\n{phrase} {link}")])


def _as_bullet(draft: Draft, bullets: list[int], relation: str, link: str) -> None:
    if not bullets:
        _at_end(draft, f"- {relation} {link}")
        return
    lines = draft.engram.lines
    model = _RELATION_BULLET.match(lines[bullets[-1] - 1])
    marker, colons = (model[1], model[2] or "") if model and not draft.engram.profile.strict else ("- ", "")
    last = _last_line_of_block(draft.engram, bullets[-1])
    while last < len(lines) and lines[last][:1] in (" ", "\t") and lines[last].strip():
        last += 1
    end = draft.line_end(last)
    draft.splice([Splice(end, end, f"\n{marker}{relation}{colons} {link}")])


def _at_end(draft: Draft, line: str) -> None:
    end = len(draft.text)
    with suppress(StopIteration):
        lines = draft.engram.lines
        end = draft.line_end(next(n for n in range(len(lines), 0, -1) if lines[n - 1].strip()))
    draft.splice([Splice(end, end, f"\n\n{line}" if draft.text.strip() else f"{line}\n")])


def _relation_bullets(engram: Engram) -> list[int]:
    typed = (
        link.line for link in engram.links if link.relation != LINKS_TO and link.line >= engram.body_line
    )
    return [line for line in typed if _RELATION_BULLET.match(engram.lines[line - 1])]


def _last_line_of_block(engram: Engram, line: int) -> int:
    return next((block.end_line for block in engram.blocks if block.line <= line <= block.end_line), line)


def _statements(engram: Engram) -> list[str]:
    return [engram.status.text, *(observation.text for observation in engram.observations)]
