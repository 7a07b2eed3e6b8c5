"""Reads a `transformers` tokenizer into a token table and lexicons.

The table is always asked of the tokenizer itself, since each family finds its ids in its own way:
M2M-100 and OPUS-MT in vocab.json, NLLB one above SentencePiece's, and all put labels elsewhere.
"""

import base64
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import regex
from sentencepiece import SentencePieceNormalizer

from tolka.errors import InputError
from tolka.subwords.lexicon import SPACE_MARK, Lexicon, sentencepiece_schema

UNSPELLABLE = regex.compile(rf"[\p{{Cc}}{SPACE_MARK}]")
"""Characters that cannot be pieces of a pretrained lexicon."""
BYTE_TOKEN = regex.compile(r"<0x[0-9A-F]{2}>")


@dataclass(frozen=True)
class Pieces:
    """One subword model, as its file has it."""

    scores: dict[str, float]
    merges: bool
    charsmap: bytes
    """SentencePiece's compiled rules of normalisation."""

    def lexicon(self, table: Collection[str], reserved: Collection[str]) -> Lexicon:
        """A piece with no row is left out, unless merges pass through it or it is a character."""
        scores = {
            token: score
            for token, score in self.scores.items()
            if token not in reserved and (self.merges or len(token) == 1 or token in table)
        }
        pieces = {
            token.replace(SPACE_MARK, " "): score
            for token, score in sorted(scores.items(), key=lambda item: -item[1])
            if token
            and not UNSPELLABLE.search(token.removeprefix(SPACE_MARK))
            and " " not in token
            and not BYTE_TOKEN.fullmatch(token)
        }
        # What SentencePiece does not know is still looked up in the table.
        characters = [token for token in table if len(token) == 1 and not UNSPELLABLE.match(token)]
        lexicon = Lexicon(tuple(pieces), tuple(pieces.values()), self.merges)
        return lexicon.with_characters([" ", *characters])


@lru_cache(maxsize=1)
def folds_of(charsmap: bytes) -> dict[str, str]:
    """The rules for single characters. The others only compose, as our own NFC does."""
    rules = []
    if charsmap:
        spec = sentencepiece_schema().NormalizerSpec(precompiled_charsmap=charsmap)
        rules = SentencePieceNormalizer(normalizer_spec=spec).Decompile()
    return {SPACE_MARK: " "} | {old: new for old, new in rules if len(old) == 1 and old != new}


def token_table(tokenizer: Any, rows: int) -> list[str]:
    """A distinct name for each row of the embedding, also for those that no token has."""
    names = tokenizer.convert_ids_to_tokens(list(range(rows)))
    ids = {name: tokenizer.convert_tokens_to_ids(name) for name in names if name}
    # M2M-100 frames with these ids, whatever ids its "added tokens" have come by.
    ids |= getattr(tokenizer, "lang_token_to_id", {})
    by_row = {row: name for name, row in ids.items()}
    return [by_row.get(row, f"<unused:{row}>") for row in range(rows)]


def subword_models(tokenizer: Any, name: str) -> list[Pieces]:
    """One for both sides, or the source's and the target's."""
    if hasattr(tokenizer, "spm_source"):
        return [_of_sentencepiece(tokenizer.spm_source), _of_sentencepiece(tokenizer.spm_target)]
    if hasattr(tokenizer, "sp_model"):
        return [_of_sentencepiece(tokenizer.sp_model)]
    if hasattr(tokenizer, "backend_tokenizer"):
        stored = json.loads(tokenizer.backend_tokenizer.to_str())
        if stored["model"]["type"] in ("Unigram", "BPE"):
            return [_of_tokenizers(stored)]
    raise InputError(
        f"{name} has a {type(tokenizer).__name__}, which is not made from a SentencePiece model. "
        "Choose a model with the usual tokenizer of its family."
    )


def _of_sentencepiece(processor: Any) -> Pieces:
    model = sentencepiece_schema().ModelProto.FromString(processor.serialized_model_proto())
    return Pieces(
        {
            each.piece: each.score
            for each in model.pieces
            if each.type in (each.NORMAL, each.USER_DEFINED)
        },
        model.trainer_spec.model_type == model.trainer_spec.BPE,
        model.normalizer_spec.precompiled_charsmap,
    )


def _of_tokenizers(stored: dict[str, Any]) -> Pieces:
    model = stored["model"]
    charsmap = b"".join(_charsmaps([stored["normalizer"] or {}]))
    if model["type"] == "Unigram":
        return Pieces(dict(model["vocab"]), False, charsmap)
    # A piece's priority is the rank of the first merge that makes it.
    merged = dict.fromkeys(left + right for left, right in model["merges"])
    return Pieces({piece: -float(rank) for rank, piece in enumerate(merged)}, True, charsmap)


def _charsmaps(normalisers: Iterable[dict[str, Any]]) -> Iterable[bytes]:
    for each in normalisers:
        yield base64.b64decode(each.get("precompiled_charsmap") or "")
        yield from _charsmaps(each.get("normalizers", ()))
