"""Pointing a note's links at other notes. Labels, anchors and titles stay."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from engramlint.answers.draft import Draft, Splice
from engramlint.answers.linking import Linker, escaped, relative_path
from engramlint.archive.bullets import WIKILINK
from engramlint.archive.engram import Engram
from engramlint.archive.parts import Link
from engramlint.archive.text import without_suffix

_PATH = r"\s*+(?:<(?P<angled>[^<>#\n]*+)|(?P<bare>(?:[^()\s#]|\([^()\s]*+\))++))"
_DESTINATION = re.compile(rf"\]\({_PATH}")
_DEFINITION = re.compile(rf"(?<![^\r\n])[ \t>]*+\[[^\[\]\n]++\]:{_PATH}")
_BREAKS_ANGLED = re.compile(r"[<>#%?\\&]")


def relink(draft: Draft, linker: Linker, targets: Mapping[Link, Engram]) -> None:
    """`targets` holds links of the draft as it stands. Raises `Refusal`, and may then have edited some."""
    wanted = {(link.line, link.kind, link.target): target for link, target in targets.items()}
    # Crystalline reads a link once per line, so a repeat shows only when the first is mended.
    while links := [link for link in draft.engram.links if (link.line, link.kind, link.target) in wanted]:
        before = draft.engram
        definitions = _definitions(draft) if any(link.kind == "markdown" for link in links) else {}
        splices: set[Splice] = set()
        for link in links:
            target = wanted[link.line, link.kind, link.target]
            found = list(_splices(draft, linker, link, target, definitions))
            if not found:
                raise draft.refusal(f"the link to `{link.target}` cannot be rewritten", link.line)
            splices.update(found)
        draft.splice(splices)
        reached = {
            (link.line, link.relation, linker.resolve(draft.engram, link)) for link in draft.engram.links
        }
        for link in links:
            target = wanted[link.line, link.kind, link.target]
            if draft.content == before.content or (link.line, link.relation, target.path) not in reached:
                raise draft.refusal(f"the link would not reach {target.path}", link.line)


def _splices(
    draft: Draft, linker: Linker, link: Link, target: Engram, definitions: Mapping[str, list[re.Match[str]]]
) -> Iterator[Splice]:
    start = draft.offset((link.line, link.column))
    end = start + link.end_column - link.column
    if link.kind == "wiki":
        for match in WIKILINK.finditer(draft.text, start, end):
            written = match[1].partition("|")[0].rstrip("\\")
            old = written.partition("#")[0]
            if written.strip() == link.target and (name := linker.wiki_name(draft.engram, target, like=old)):
                yield Splice(match.start(1), match.start(1) + len(old), name)
    elif link.kind == "markdown":
        # A label that is wrapped over lines is longer by each carriage return.
        end += draft.text.count("\r\n", start, end + 8)
        inline = [m for m in _DESTINATION.finditer(draft.text, start, end) if _destination(m) == link.target]
        for match in inline or definitions.get(link.target, []):
            path = _path_like(link.target, draft.engram, target, linker)
            is_angled = match.lastgroup == "angled" and not _BREAKS_ANGLED.search(path)
            yield Splice(*match.span(match.lastgroup or 0), path if is_angled else escaped(path))
    elif (offset := draft.text.find(link.target, start, end)) >= 0 and link.kind == "name":
        path = relative_path(draft.engram, target)
        has_suffix = without_suffix(link.target) != link.target
        yield Splice(offset, offset + len(link.target), path if has_suffix else without_suffix(path))


def _path_like(old: str, source: Engram, target: Engram, linker: Linker) -> str:
    if old.startswith("/"):
        parts = target.path.split("/")
        tails = ("/" + "/".join(parts[index:]) for index in range(len(parts)))
        reaching = [tail for tail in tails if linker.reaches(source, target, tail, "markdown")]
        if reaching:
            return min(reaching, key=lambda tail: (tail.split("/")[1] != old.split("/")[1], len(tail)))
    path = relative_path(source, target)
    return posixpath.join(".", path) if old.startswith("./") and not path.startswith("../") else path


def _definitions(draft: Draft) -> dict[str, list[re.Match[str]]]:
    unfenced = {draft.line_start(number) for number, _ in draft.engram.unfenced_lines}
    found: dict[str, list[re.Match[str]]] = {}
    for match in _DEFINITION.finditer(draft.text):
        if match.start() in unfenced:
            found.setdefault(_destination(match), []).append(match)
    return found


def _destination(match: re.Match[str]) -> str:
    return unquote(match["angled"] or match["bare"] or "")
