"""A body as Markdown editors read it: CommonMark, with wikilinks."""

import re

from engramlint.archive import bullets, commonmark, hidden, labels
from engramlint.archive.commonmark import Outline, TextSpan
from engramlint.archive.labels import Section
from engramlint.archive.limits import MAX_LINKS, too_many
from engramlint.archive.parts import Body, Heading, Link, Observation, Problem
from engramlint.archive.profiles import Profile
from engramlint.archive.supersession import Declarations, relation_of
from engramlint.archive.text import Positions
from engramlint.regex import lazy

# A sign, a checkbox's single character, a timecode, or a remark in parentheses.
_NOT_A_CATEGORY = lazy(r"\W|.$|[\d\W]++$|[^()]*+[()]")
_RELATION = lazy(
    r"""(?: "([^"\n]{1,80})" | '([^'\n]{1,80})' | (\w[\w-]{0,80}) ) (?: ::? )? [ \t]++ (?=\[)""", re.VERBOSE
)


class MarkdownBody:
    """Raises `Unreadable` past a limit."""

    def __init__(self, text: str, first_line: int, profile: Profile) -> None:
        self._profile = profile
        self._outline = Outline(text, first_line)
        self._positions = Positions(text, first_line)
        self._without_code = hidden.mask(text, self._outline.code)
        comments = hidden.comments(self._without_code)
        self._text = hidden.erase(text, comments)
        uncommented = hidden.erase(self._without_code, comments)
        self._visible = hidden.mask(uncommented, hidden.code_elements(uncommented))
        self._sections = [
            Section(
                start,
                end,
                level,
                commonmark.heading_text(self._text[start:end]) or commonmark.heading_text(text[start:end]),
            )
            for start, end, level in self._outline.headings
            if self._visible[start] != " " or text[start] == " "
        ]
        self.labels = labels.read_labels(self._text, self._visible, self._sections, self._positions)

    def read(self, *, is_retired: bool) -> Body:
        """Whether the note is retired decides how readily its words are taken to name a successor."""
        links = self._links()
        observations: list[Observation] = []
        problems: list[Problem] = []
        link_starts = {span.start for span in self._outline.links}
        for span in self._outline.texts(holding=b"["):
            marker = commonmark.ITEM_MARKER.match(self._visible, span.start) if span.is_item else None
            start = marker.end() if marker else span.start
            bullet = ("- " if marker else "") + self._visible[start : span.end]
            if span.quoted or not bullet.startswith(("- ", "-[")):
                continue
            if start not in links and (problem := bullets.bullet_fault(bullet)):
                problems.append(Problem("bullet", problem, self._positions.at(start)[0]))
            if marker and not bullet.startswith("- ["):
                self._name_relation(start, links)
            elif marker and start not in link_starts and (observation := self._observation(span)):
                observations.append(observation)
        Declarations(self._visible, self._positions, self._profile, self._sections).mark(links, is_retired)
        at = self._positions.at
        return Body(
            tuple([Heading(level, text, at(start)[0]) for start, _, level, text in self._sections]),
            tuple(observations),
            tuple([links[start] for start in sorted(links)]),
            tuple(problems),
            bullets.ignores(self._without_code, self._positions),
        )

    def _links(self) -> dict[int, Link]:
        """By the offset at which each starts."""
        visible, at = self._visible, self._positions.at
        spans = {span.start: span for span in self._outline.links if visible[span.start] in "[!"}
        links: dict[int, Link] = {}
        for match in bullets.WIKILINK.finditer(visible) if "[" in visible else ():
            start, end = match.span()
            before = visible[start - 1 : start]
            # `[[1]](url)` is a Markdown link whose text has brackets.
            if start in spans or before == "\\" or not (link := bullets.wikilink(match, *at(start))):
                continue
            defined = spans.pop(start + 1, None)
            if defined or before == "!":
                link = link._replace(image=before == "!", definition=defined.destination if defined else "")
            links[start] = link
            if len(links) > MAX_LINKS:
                break
        if len(links) + len(spans) > MAX_LINKS:
            raise too_many(MAX_LINKS, "links")
        for start, end, destination, image in spans.values():
            line, column = at(start)
            if link := bullets.markdown_link(destination, line, column, column + end - start, image=image):
                links[start] = link
        return links

    def _name_relation(self, start: int, links: dict[int, Link]) -> None:
        relation = _RELATION.match(self._visible, start)
        if relation and relation.end() in links:
            name = relation[1] or relation[2] or relation[3]
            if not relation_of(name, self._profile):
                links[relation.end()] = links[relation.end()]._replace(relation=name)

    def _observation(self, span: TextSpan) -> Observation | None:
        block = commonmark.block(self._text, span, self._positions)
        found = bullets.observation(block.text, block.line, block.column, block.end_line) if block else None
        return found if found and found.text and not _NOT_A_CATEGORY.match(found.category) else None
