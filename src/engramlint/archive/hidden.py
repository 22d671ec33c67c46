"""Comments and code, which hold no links or statements. They are overwritten, so that offsets stay."""

import re
from collections.abc import Iterable, Iterator

from engramlint.regex import lazy

Span = tuple[int, int]

# Openers and closers: HTML, Obsidian, Templater, MDX, Liquid, Hugo and Logseq.
_COMMENTS = {
    "<!--": "-->",
    "%%": "%%",
    "<%": "%>",
    "{/*": "*/}",
    "{% comment": "endcomment %}",
    "{% highlight": "endhighlight %}",
    "{{< highlight": "/highlight >}}",
    "#+BEGIN_SRC": "#+END_SRC",
    "#+BEGIN_QUERY": "#+END_QUERY",
}
_COMMENT_OPENER = lazy("|".join(map(re.escape, _COMMENTS)))
_ELEMENTS = {f"<{name}": f"</{name}>" for name in ("pre", "code", "script", "style")}
_ELEMENT_OPENER = lazy(r"<(?:pre|code|script|style)\b")


def comments(text: str) -> list[Span]:
    # Looking for one character is many times quicker than the search for all openers.
    may_have_any = (
        "<" in text or "{" in text or ("%" in text and "%%" in text) or ("+" in text and "#+" in text)
    )
    return list(_enclosed(text, _COMMENT_OPENER, _COMMENTS)) if may_have_any else []


def code_elements(text: str) -> list[Span]:
    return list(_enclosed(text, _ELEMENT_OPENER, _ELEMENTS)) if "<" in text else []


def _enclosed(text: str, openers: re.Pattern[str], closers: dict[str, str]) -> Iterator[Span]:
    unclosed: set[str] = set()
    offset = 0
    while opener := openers.search(text, offset):
        closer = closers[opener[0]]
        end = -1 if closer in unclosed else text.find(closer, opener.end())
        if end < 0:
            unclosed.add(closer)
            offset = opener.end()
        else:
            offset = end + len(closer)
            yield opener.start(), offset


def mask(text: str, spans: Iterable[Span]) -> str:
    """Ordered spans as backticks, which stand for words that are not to be read."""
    if not spans:
        return text
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        if done <= start < end:
            end -= text[end - 1] == "\n"
            pieces += (text[done:start], "`" * (end - start))
            done = end
    return "".join(pieces) + text[done:]


def erase(text: str, spans: Iterable[Span]) -> str:
    """Ordered spans as spaces, line by line."""
    if not spans:
        return text
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        pieces += (text[done:start], "\n".join(" " * len(line) for line in text[start:end].split("\n")))
        done = end
    return "".join(pieces) + text[done:]
