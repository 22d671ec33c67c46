"""A tokenizer for the pinned models that starts at once.

Compiling a whole multilingual vocabulary takes about a second and 200 MB. But only pieces that occur in
a text can affect how it is split, so each call compiles a tokenizer from just those: the same ids, from
a few thousand pieces.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .tokens import bounded, compile_tokenizer, plain_definition

_PIECES = "vocabulary.npz"
_PIPELINE = "pipeline.json"
_KEY_BYTES = 8  # A piece is taken if its start occurs. Taking too many does no harm.


def write_vocabulary(source: Path, folder: Path) -> None:
    """Split a Unigram or byte-level BPE `tokenizer.json` into its pieces and the rest."""
    definition = plain_definition(source)
    definition["added_tokens"] = []
    model = definition["model"]
    vocabulary = model.pop("vocab")
    arrays: dict[str, Any] = {}
    if model["type"] == "Unigram":
        pieces = [piece for piece, _ in vocabulary]
        spellings = [piece.encode() for piece in pieces]
        arrays["scores"] = np.array([score for _, score in vocabulary])
        # The lowest score sets the price of an unknown character.
        arrays["always"] = np.array([model["unk_id"], arrays["scores"].argmin()])
    else:
        pieces = sorted(vocabulary, key=vocabulary.get)
        to_bytes = _byte_alphabet()
        spellings = [piece.translate(to_bytes).encode("latin-1", "replace") for piece in pieces]
        merges = [(vocabulary[a], vocabulary[b], vocabulary[a + b]) for a, b in model.pop("merges")]
        arrays["merges"] = np.ascontiguousarray(np.array(merges, np.int32).T)
        arrays["always"] = np.flatnonzero([len(spelling) == 1 for spelling in spellings])
    encoded = [piece.encode() for piece in pieces]
    keys = np.array([int.from_bytes(spelling[:_KEY_BYTES], "little") for spelling in spellings], np.uint64)
    order = keys.argsort(kind="stable").astype(np.int32)
    arrays.update(
        keys=keys[order],
        order=order,
        text=np.frombuffer(b"".join(encoded), np.uint8),
        offsets=np.cumsum([0, *map(len, encoded)]).astype(np.int32),
    )
    np.savez(folder / _PIECES, **arrays)
    (folder / _PIPELINE).write_text(json.dumps(definition), "utf-8")


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._pipeline = json.loads((folder / _PIPELINE).read_bytes())
        with np.load(folder / _PIECES) as arrays:
            self._arrays: dict[str, NDArray[Any]] = dict(arrays)
        self._text = self._arrays.pop("text").tobytes()
        self._speller = None
        if "scores" in self._arrays:
            # Unigram sees normalized text. With nothing but bytes to choose from, the ids spell that out.
            bytes_only = {f"<0x{byte:02X}>": byte for byte in range(256)}
            model = {"type": "BPE", "vocab": bytes_only, "merges": [], "byte_fallback": True}
            self._speller = compile_tokenizer(json.dumps({**self._pipeline, "model": model}))

    def encode(self, texts: Sequence[str], limit: int) -> list[list[int]]:
        """At most `limit` ids for each text, with no special tokens."""
        texts = [bounded(text, limit) for text in texts]
        spelled = (bytes(self._speller(text)) if self._speller else text.encode() for text in texts)
        taken = self._occurring(b"\0".join(spelled))
        ids = np.flatnonzero(taken)
        definition = {**self._pipeline, "model": self._model(ids, taken)}
        encode = compile_tokenizer(json.dumps(definition, check_circular=False))
        return [ids[encode(text)[:limit]].tolist() for text in texts]

    def _occurring(self, text: bytes) -> NDArray[np.bool_]:
        windows = np.ndarray(len(text) + 1, "<u8", text + bytes(_KEY_BYTES), strides=(1,))
        masks = (np.uint64(256**length - 1) for length in range(1, _KEY_BYTES + 1))
        seen = np.sort(np.concatenate([windows & mask for mask in masks]))
        keys = self._arrays["keys"]
        taken = np.empty(len(keys), np.bool_)
        taken[self._arrays["order"]] = seen.take(seen.searchsorted(keys), mode="clip") == keys
        taken[self._arrays["always"]] = True
        return taken

    def _model(self, ids: NDArray[np.intp], taken: NDArray[np.bool_]) -> dict[str, Any]:
        model, offsets = self._pipeline["model"], self._arrays["offsets"]
        spans = zip(ids.tolist(), offsets[ids].tolist(), offsets[ids + 1].tolist(), strict=True)
        pieces = {token: self._text[start:end].decode() for token, start, end in spans}
        if "scores" in self._arrays:
            scored = list(zip(pieces.values(), self._arrays["scores"][ids].tolist(), strict=True))
            return {**model, "vocab": scored, "unk_id": int(ids.searchsorted(model["unk_id"]))}
        merges = self._arrays["merges"]
        merges = merges[:, taken[merges[2]]]
        merges = merges[:2, taken[merges].all(0)]
        return {
            **model,
            "vocab": {piece: number for number, piece in enumerate(pieces.values())},
            "merges": [(pieces[a], pieces[b]) for a, b in merges.T.tolist()],
        }


def _byte_alphabet() -> dict[int, int]:
    """Byte-level BPE writes printable bytes as themselves, and the others from U+0100 on."""
    hidden = [byte for byte in range(256) if byte == ord(" ") or not chr(byte).isprintable()]
    return {256 + number: byte for number, byte in enumerate(hidden)}
