"""From a file's bytes to its `Engram`."""

import re
from dataclasses import replace

from engramlint.archive import crystalline_body, frontmatter, markdown_body, supersession
from engramlint.archive.engram import Domain, Engram
from engramlint.archive.fields import Fields, classify_status
from engramlint.archive.limits import MAX_FILE_BYTES, Unreadable
from engramlint.archive.parts import Problem
from engramlint.archive.text import decode, fold, plain_spaces, slug, unify_line_ends, without_suffix

_TEMPLATE_NAME = re.compile(r"(?:_|(?:adr|\d+|x+|n+)[-_ ])*(?:template|vorlage)|.*\.template", re.IGNORECASE)
_PLACEHOLDER_VALUE = re.compile(
    r"""^[\w-]+:[ \t]*["']?(?:\{\{[^{}\n]*\}\}|<%)|^foam_template:""", re.MULTILINE
)
_CONFLICT_MARKER = re.compile(r"^<{7} ", re.MULTILINE)


def parse(path: str, content: bytes, domain: Domain) -> Engram:
    engram = _named_only(path, content, domain)
    try:
        return _read(engram)
    except Unreadable as error:
        return unreadable(path, content, domain, error)


def unreadable(path: str, content: bytes, domain: Domain, error: Unreadable) -> Engram:
    """An engram with just a name, so that links to it still resolve."""
    engram = _named_only(path, content if len(content) <= MAX_FILE_BYTES else b"", domain)
    head = "\n".join(engram.lines[:40]).partition("\n---")[0]
    return replace(
        engram,
        readable=False,
        is_template=engram.is_template
        or (not domain.profile.strict and bool(_PLACEHOLDER_VALUE.search(head))),
        problems=(Problem("unreadable", error.message, error.line, error.column),),
    )


def _named_only(path: str, content: bytes, domain: Domain) -> Engram:
    profile, relative = domain.profile, path[len(domain.folder) :]
    *folders, name = relative.split("/")
    folded = {fold(folder) for folder in folders}
    stem = without_suffix(name)
    return Engram(
        path,
        domain,
        content,
        title=stem,
        permalink=slug(relative, unicode=not profile.strict),
        status=classify_status("", 1, 1, profile, in_frontmatter=False),
        is_template=not folded.isdisjoint(profile.folders["templates"])
        or (not profile.strict and bool(_TEMPLATE_NAME.fullmatch(stem))),
        is_history=not folded.isdisjoint(profile.folders["history"]),
    )


def _text(content: bytes, *, strict: bool) -> tuple[str, list[Problem]]:
    if len(content) > MAX_FILE_BYTES:
        raise Unreadable(f"the file is over the limit of {MAX_FILE_BYTES // 1024 // 1024} MiB")
    decoded = decode(content)
    text = unify_line_ends(decoded.text)
    problems = []
    if strict and decoded.bom:
        problems.append(
            Problem("encoding", "the file starts with a byte order mark, so Crystalline skips it", 1)
        )
    elif strict and decoded.encoding != "utf-8":
        first = next((index for index, character in enumerate(text) if not character.isascii()), 0)
        raise Unreadable(
            "the bytes are not valid UTF-8; save the file as UTF-8", text.count("\n", 0, first) + 1
        )
    if "\0" in text:
        problems.append(
            Problem("encoding", "the file holds a NUL byte", text.count("\n", 0, text.index("\0")) + 1)
        )
        text = text.replace("\0", " ")
    return text if strict else plain_spaces(text), problems


def _read(engram: Engram) -> Engram:
    profile = engram.profile
    text, problems = _text(engram.content, strict=profile.strict)
    if profile.strict and any("NUL" in problem.message for problem in problems):
        return replace(engram, readable=False, problems=tuple(problems))
    try:
        head, body_offset, head_problems = frontmatter.split(text, strict=profile.strict)
    except Unreadable as error:
        conflict = _CONFLICT_MARKER.search(text)
        line = text.count("\n", 0, conflict.start()) + 1 if conflict else 0
        if conflict and line <= error.line:
            raise Unreadable("the frontmatter holds an unresolved merge conflict", line) from None
        raise
    problems += head_problems
    if profile.strict and any(problem.kind == "repeated-key" for problem in problems):
        return replace(engram, readable=False, problems=tuple(problems))

    fields = Fields(head.values, profile)
    title, status = fields.text("title"), fields.status()
    if profile.strict:
        body = crystalline_body.read_body(text[body_offset:], head.close_line + 1)
        links = body.links
    else:
        body = markdown_body.read_body(text[body_offset:], head.close_line + 1, profile)
        status_field = fields.find("status")
        links = (
            *supersession.from_frontmatter(head.values, status_field and status_field[1], profile),
            *body.links,
        )
        if status is None and body.status:
            status = classify_status(*body.status, profile, in_frontmatter=False)
    heading = (
        body.headings[0].text if body.headings and body.headings[0].level == 1 and not profile.strict else ""
    )
    other_names = (*fields.texts("aliases"), fields.text("id"), heading if title else "")
    return replace(
        engram,
        title=title or heading or engram.title,
        permalink=fields.text("permalink") or engram.permalink,
        status=status or engram.status,
        is_template=engram.is_template
        or (not profile.strict and bool(_PLACEHOLDER_VALUE.search(text, 0, body_offset))),
        frontmatter=head,
        type=fields.text("type"),
        description=fields.text("description"),
        aliases=tuple(name for name in other_names if name),
        tags=tuple(tag if profile.strict else tag.lstrip("#") for tag in fields.texts("tags")),
        salience=fields.salience(),
        author=fields.author(),
        recorded_at=fields.day("recorded_at"),
        valid_from=fields.day("valid_from"),
        valid_to=fields.day("valid_to", period_end=True),
        stale_after=fields.day("stale_after"),
        verified=fields.verified(),
        acknowledgments=fields.acknowledgments(),
        headings=body.headings,
        observations=body.observations,
        links=links,
        ignores=body.ignores,
        # Last, since reading the fields above is what finds their problems.
        problems=(*problems, *fields.problems, *body.problems),
    )
