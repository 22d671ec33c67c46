"""From a file's bytes to its `Engram`."""

import re
from typing import Any

from engramlint.archive import crystalline_body, frontmatter, roles
from engramlint.archive.engram import Domain, Engram
from engramlint.archive.fields import Fields
from engramlint.archive.limits import MAX_FILE_BYTES, MAX_LINES, MAX_LINKS, Unreadable, too_large, too_many
from engramlint.archive.markdown_body import MarkdownBody
from engramlint.archive.parts import Body, Problem
from engramlint.archive.profiles import Profile
from engramlint.archive.properties import property_links
from engramlint.archive.status import no_status
from engramlint.archive.text import composed, decode, plain_spaces, slug, unify_line_ends, without_suffix
from engramlint.regex import lazy

_CONFLICT_MARKER = lazy(r"^<{7} ", re.MULTILINE)
_HEAD_BYTES = 4096

_Fields = dict[str, Any]


def parse(path: str, content: bytes, domain: Domain) -> Engram:
    """Never raises: what cannot be read is among the engram's problems."""
    return Engram.of(path, domain, content, read_fields(path, content, domain))


def read_fields(path: str, content: bytes, domain: Domain) -> _Fields:
    """An engram's other fields, by name. Those that are left out have their defaults."""
    named = _from_path(path, domain)
    try:
        return named | _from_content(content, domain.profile, named)
    except Unreadable as error:
        return _unreadable_fields(path, content, domain, error)


def unreadable(path: str, content: bytes, domain: Domain, error: Unreadable) -> Engram:
    """An engram with just a name, so that links to it still resolve."""
    return Engram.of(path, domain, content, _unreadable_fields(path, content, domain, error))


def _unreadable_fields(path: str, content: bytes, domain: Domain, error: Unreadable) -> _Fields:
    named = _from_path(path, domain)
    if not domain.profile.strict:
        head = unify_line_ends(content[:_HEAD_BYTES].decode("utf-8-sig", "replace")).partition("\n---")[0]
        named["is_template"] |= roles.is_named_template(named["title"]) or roles.has_placeholder_value(head)
    problem = Problem("unreadable", error.message, error.line, error.column)
    return named | {"readable": False, "problems": (problem,)}


def _from_path(path: str, domain: Domain) -> _Fields:
    profile, name = domain.profile, path.rpartition("/")[2]
    folder_roles = roles.folder_roles(path.removesuffix(name), domain.folder, profile)
    return {
        "title": without_suffix(name if profile.strict else composed(name)),
        "permalink": slug(path[len(domain.folder) :], unicode=not profile.strict),
        "status": no_status(profile),
        "is_template": "templates" in folder_roles,
        "is_history": "history" in folder_roles,
    }


def _from_content(content: bytes, profile: Profile, named: _Fields) -> _Fields:
    text, problems = _text(content, strict=profile.strict)
    if profile.strict and "\0" in text:
        return {"readable": False, "problems": tuple(problems)}
    text = text.replace("\0", " ")
    head, body_offset, head_problems = _split(text, strict=profile.strict)
    problems += head_problems
    if profile.strict and any(problem.kind == "repeated-key" for problem in problems):
        return {"readable": False, "problems": tuple(problems)}

    fields = Fields(head.values, profile)
    if profile.strict:
        body = crystalline_body.read_body(text[body_offset:], head.close_line + 1, profile)
        read = fields.read()
    else:
        body = _markdown_body(MarkdownBody(text[body_offset:], head.close_line + 1, profile), fields)
        read = fields.read()
        read |= _lenient_names(read, body, text[:body_offset] or text[:2], named)
    if len(body.links) > MAX_LINKS:
        raise too_many(MAX_LINKS, "links", body.links[MAX_LINKS].line)
    read.update(zip(body._fields, body, strict=True))
    read["frontmatter"] = head
    read["writes_title"], read["writes_permalink"] = "title" in head.values, "permalink" in head.values
    read["problems"] = (*problems, *fields.problems, *body.problems)
    return read


def _markdown_body(markdown: MarkdownBody, fields: Fields) -> Body:
    written = fields.find("status")
    in_frontmatter = tuple(property_links(fields.values, written and written[1], fields.profile))
    fields.add_labels(markdown.labels)
    status = fields.status()
    body = markdown.read(is_retired=status is not None and status.kind == "retired")
    return body._replace(links=in_frontmatter + body.links) if in_frontmatter else body


def _lenient_names(read: _Fields, body: Body, head: str, named: _Fields) -> _Fields:
    """A first H1 is the title, or another name. And a note may show by these that it is a template."""
    heading = composed(body.headings[0].text) if body.headings and body.headings[0].level == 1 else ""
    stem, title = named["title"], read.get("title") or heading
    # A tool gives a permalink to notes that it indexes, such as one that is about templates.
    by_name = roles.is_named_template(stem) and "permalink" not in read
    return {
        "title": title or stem,
        "aliases": (*read.get("aliases", ()), *([heading] if heading and heading != title else ())),
        "is_template": named["is_template"] or by_name or roles.is_written_as_template(stem, head, title),
    }


def _text(content: bytes, *, strict: bool) -> tuple[str, list[Problem]]:
    if len(content) > MAX_FILE_BYTES:
        raise too_large(MAX_FILE_BYTES)
    decoded = decode(content)
    text = unify_line_ends(decoded.text)
    if len(text) > MAX_LINES and text.count("\n") > MAX_LINES:
        raise too_many(MAX_LINES, "lines")
    problems = []
    if strict and decoded.bom:
        message = "the file starts with a byte order mark, so Crystalline skips it"
        problems.append(Problem("encoding", message, 1))
    elif strict and decoded.encoding != "utf-8":
        first = next((index for index, character in enumerate(text) if not character.isascii()), 0)
        raise Unreadable("the bytes are not valid UTF-8; save the file as UTF-8", _line_at(text, first))
    if "\0" in text:
        problems.append(Problem("encoding", "the file holds a NUL byte", _line_at(text, text.index("\0"))))
    return text if strict else plain_spaces(text), problems


def _split(text: str, *, strict: bool) -> frontmatter.Split:
    try:
        return frontmatter.split(text, strict=strict)
    except Unreadable as error:
        conflict = _CONFLICT_MARKER.search(text)
        # YAML notices a conflict only at the marker or just after it.
        if conflict and (line := _line_at(text, conflict.start())) <= error.line:
            raise Unreadable("the frontmatter holds an unresolved merge conflict", line) from None
        raise


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
