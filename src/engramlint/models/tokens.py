"""Text to token ids, with either API of the `tokenizers` package."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import tokenizers

FILE = "tokenizer.json"

Encode = Callable[[str], list[int]]


def plain_definition(source: Path) -> dict[str, Any]:
    """A tokenizer that adds nothing to a text, and finds no special token in it."""
    definition: dict[str, Any] = json.loads(source.read_bytes())
    definition.update(truncation=None, padding=None, post_processor=None, decoder=None)
    if definition["model"].get("type") == "Unigram":
        # Its vocabulary lists "[SEP]" as an ordinary piece too, which would match the text of a note.
        pieces = definition["model"]["vocab"]
        for token in definition["added_tokens"]:
            if token["special"] and token["id"] < len(pieces):
                token["content"] = pieces[token["id"]][0] = f"special token {token['id']}"
    return definition


def compile_tokenizer(definition: str) -> Encode:
    library: Any = tokenizers
    tokenizer = library.Tokenizer.from_str(definition)
    if hasattr(tokenizer, "compile"):  # Since 1.0.
        compiled = tokenizer.compile()
        return lambda text: list(compiled.encode(text, encode_special_tokens=True).ids)
    tokenizer.encode_special_tokens = True
    return lambda text: list(tokenizer.encode(text).ids)


def bounded(text: str, limit: int) -> str:
    """Drop what lies far beyond `limit` tokens, and lone surrogates, which the library rejects."""
    return text[: limit * 32].encode(errors="replace").decode()


class Tokenizer:
    """Any tokenizer, compiled whole."""

    def __init__(self, folder: Path) -> None:
        self._encode = compile_tokenizer((folder / FILE).read_text("utf-8"))

    def encode(self, texts: Sequence[str], limit: int) -> list[list[int]]:
        return [self._encode(bounded(text, limit))[:limit] for text in texts]


def write_tokenizer(source: Path, folder: Path) -> None:
    (folder / FILE).write_text(json.dumps(plain_definition(source), ensure_ascii=False), "utf-8")
