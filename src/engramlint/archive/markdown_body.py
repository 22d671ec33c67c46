"""A body as Markdown editors read it: CommonMark, with wikilinks."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from engramlint.archive import bullets, commonmark, supersession
from engramlint.archive.commonmark import Outline
from engramlint.archive.parts import Body, Heading, Link, Observation, Problem
from engramlint.archive.profiles import Profile
from engramlint.archive.text import Positions

# HTML comments, Obsidian's comments, and HTML elements that hold code.
_HIDDEN_OPENER = re.compile(r"<!--|%%|<(pre|code|script|style)\b")
_NOT_A_NAME = re.compile(
    r"""^:.*:$|\{\{|<%|\$\{|^\s.*\s$|^[\d\s.-]+,[\d\s,.-]+$|^["'].*["']$|^\W*$|`|^\[.*\]$"""
)
_NOT_A_CATEGORY = re.compile(r"\W|.$|[\d\W]+$|.*[()]")
_RELATION = re.compile(r"""(?:"([^"\n]{1,80})"|'([^'\n]{1,80})'|(\w[\w-]{0,80}))(?:::?)?[ \t]+(?=\[)""")
_STATUS_LABEL = r"[*_]{0,2}status[*_]{0,2}[ \t]*::?[*_]{0,2}[ \t]*"
_STATUS_LINE = re.compile(rf"^[ \t>]*+(?:[-*+][ \t]++)?{_STATUS_LABEL}(?=\S)", re.IGNORECASE | re.MULTILINE)
_STATUS_ROW = re.compile(
    r"^\|[ *]*+status[ *:]*+\|[ \t]*+(?=[^|\n]++\|[ \t]*$(?!\n\|[ :]*-))", re.IGNORECASE | re.MULTILINE
)
_STATUS_HEADING = re.compile(
    rf"#*[ \t]*(?:\d+\.[ \t]*)?(?:{_STATUS_LABEL}|[*_]*status[*_]*[ \t#]*(?:\n[=-]+)?$)",
    re.IGNORECASE | re.MULTILINE,
)
_SECTION_TEXT = re.compile(r"[\s>]*+(?:[-*+][ \t]++)?(?=[^#])")
_METADATA_HEADINGS = frozenset({"metadata", "meta", "metadaten"})


def read_body(body: str, first_line: int, profile: Profile) -> Body:
    outline = commonmark.outline(body)
    positions = Positions(body, first_line)
    without_code = commonmark.blank(body, outline.code)
    visible = commonmark.blank(without_code, list(_hidden_spans(without_code)))
    headings = tuple(
        Heading(level, commonmark.heading_text(body[start:end]), positions.at(start)[0])
        for start, end, level in outline.headings
    )
    links = _links(visible, outline, positions)
    observations: list[Observation] = []
    problems: list[Problem] = []
    for span in outline.texts:
        if span.quoted or visible.find("[", span.start, span.end) < 0:
            continue
        marker = commonmark.ITEM_MARKER.match(visible, span.start) if span.is_item else None
        start = marker.end() if marker else span.start
        bullet = ("- " if marker else "") + visible[start : span.end]
        if bullet.startswith(("- ", "-[")) and (
            problem := bullets.malformed_bullet(bullet, positions.at(start)[0])
        ):
            problems.append(problem)
        if marker and bullet.startswith("- [") and start not in links:
            if observation := _observation(body, span, positions):
                observations.append(observation)
        elif marker and (relation := _RELATION.match(visible, start)) and relation.end() in links:
            name = relation[1] or relation[2] or relation[3]
            if not supersession.is_spelling(name, profile):
                links[relation.end()] = links[relation.end()]._replace(relation=name)
    supersession.mark(visible, links, positions, profile)
    return Body(
        headings,
        tuple(observations),
        tuple(link for _, link in sorted(links.items())),
        tuple(problems),
        bullets.ignores(without_code, positions),
        _status(visible, outline, headings, positions),
    )


def _hidden_spans(text: str) -> Iterator[tuple[int, int]]:
    if "<" not in text and "%%" not in text:
        return
    unclosed: set[str] = set()
    offset = 0
    while opener := _HIDDEN_OPENER.search(text, offset):
        closer = f"</{opener[1]}>" if opener[1] else "-->" if opener[0] == "<!--" else "%%"
        end = -1 if closer in unclosed else text.find(closer, opener.end())
        if end < 0:
            unclosed.add(closer)
            offset = opener.end()
        else:
            offset = end + len(closer)
            yield opener.start(), offset


def _links(visible: str, outline: Outline, positions: Positions) -> dict[int, Link]:
    """By the offset at which each starts."""
    spans = {span.start: span for span in outline.links if visible[span.start] != "`"}
    links: dict[int, Link] = {}
    for match in bullets.WIKILINK.finditer(visible) if "[[" in visible else ():
        start, end = match.span()
        target = match[1].partition("|")[0].rstrip("\\")
        # `[[1]](url)` is a Markdown link whose text has brackets.
        if start in spans or visible[start - 1 : start] == "\\" or _NOT_A_NAME.search(target[:300]):
            continue
        defined = spans.pop(start + 1, None)
        line, column = positions.at(start)
        image = visible[start - 1 : start] == "!"
        definition = defined.destination if defined else ""
        links[start] = Link(
            target.strip(), "wiki", line, column, column + end - start, image=image, definition=definition
        )
    for start, end, destination, image in spans.values():
        line, column = positions.at(start)
        if link := bullets.markdown_link(destination, line, column, column + end - start, image=image):
            links[start] = link
    return links


def _observation(body: str, span: commonmark.TextSpan, positions: Positions) -> Observation | None:
    block = commonmark.block(body, span, positions)
    found = bullets.observation(block.text, block.line, block.column, block.end_line) if block else None
    return found if found and found.text and not _NOT_A_CATEGORY.match(found.category or " ") else None


def _status(
    visible: str, outline: Outline, headings: tuple[Heading, ...], positions: Positions
) -> tuple[str, int, int] | None:
    """The note's own status: a line above its first section, or a `Status` section. Not a subsection's."""
    sections = [
        start
        for index, ((start, _, level), heading) in enumerate(zip(outline.headings, headings, strict=True))
        if (index or level > 1) and heading.text.lower() not in _METADATA_HEADINGS
    ]
    preamble_end = min(sections[bisect_left(sections, 1) :][:1] or [len(visible)])
    label = _STATUS_LINE.search(visible, 0, preamble_end) or _STATUS_ROW.search(visible, 0, preamble_end)
    offset = label.end() if label else None
    section_level = min((heading.level for heading in headings[1:]), default=6)
    for start, end, level in outline.headings if offset is None else ():
        if level <= max(2, section_level) and (label := _STATUS_HEADING.match(visible, start)):
            inline = visible[label.end() : end].strip()
            following = None if inline else _SECTION_TEXT.match(visible, end)
            offset = following.end() if following else label.end() if inline else None
            break
    if offset is None:
        return None
    return visible[offset : offset + 300].partition("\n")[0].rstrip(" \t|"), *positions.at(offset)
