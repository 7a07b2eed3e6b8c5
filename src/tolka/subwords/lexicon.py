"""A lexicon: the pieces that text is cut into, and their scores."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import Any, Self

from sentencepiece import SentencePieceProcessor

# Scores lie on this grid so that their sums are exact in float32. SentencePiece and the sampler
# then see the same ties, and choose the same best segmentation.
SCORE_STEPS = 256
# How a space is shown in a token. The character itself is never a piece, but spelt in bytes.
SPACE_MARK = "▁"


@dataclass(frozen=True)
class Lexicon:
    """Pieces, best first. One that begins a word begins with a space, and holds no other.

    Every character of a piece is a piece too. Any other character is spelt in UTF-8 bytes.
    """

    pieces: tuple[str, ...]
    scores: tuple[float, ...]
    """Log probabilities, or with `merges` the priorities of the merges."""
    merges: bool = False
    """Whether text is cut by byte-pair merges rather than by a unigram model."""

    @classmethod
    def from_counts(cls, counts: Mapping[str, float]) -> Self:
        """The unigram lexicon whose probabilities are proportional to `counts`."""
        total = math.fsum(counts.values())
        scores = {
            piece: round(math.log(count / total) * SCORE_STEPS) / SCORE_STEPS
            for piece, count in counts.items()
        }
        pieces = sorted(scores, key=lambda piece: (-scores[piece], piece))
        return cls(tuple(pieces), tuple(scores[piece] for piece in pieces))

    def __len__(self) -> int:
        return len(self.pieces)

    def segment(self, text: str) -> list[str]:
        """The best segmentation, as SentencePiece shows it: `["▁un", "break", "able"]`."""
        return [
            piece.replace(" ", SPACE_MARK) for piece in self.processor.encode(text, out_type=str)
        ]

    def spellings(self) -> list[bytes]:
        """What each id of `processor` stands for."""
        single = [bytes([byte]) for byte in range(256)]
        return [b"", *single, *(piece.encode() for piece in self.pieces)]

    def with_characters(self, characters: Iterable[str]) -> Self:
        """Adds those that it lacks, as its least likely pieces. Other text is cut as before."""
        new = sorted(set(characters) - set(self.pieces))
        lowest = min(self.scores, default=0.0)
        return replace(
            self, pieces=(*self.pieces, *new), scores=(*self.scores, *[lowest] * len(new))
        )

    def to_sentencepiece(
        self, mark_spaces: bool = True, spell_bytes: bool = True, charsmap: bytes = b""
    ) -> bytes:
        """The contents of a SentencePiece `.model` file that normalises only by `charsmap`.

        Other tools expect spaces to be marked, though a literal ▁ then decodes as a space.
        """
        schema = sentencepiece_schema()
        model, kinds = schema.ModelProto(), schema.ModelProto.SentencePiece
        model.trainer_spec.model_type = "BPE" if self.merges else "UNIGRAM"
        model.trainer_spec.byte_fallback = spell_bytes
        model.normalizer_spec.name = "user_defined" if charsmap else "identity"
        model.normalizer_spec.precompiled_charsmap = charsmap
        model.normalizer_spec.remove_extra_whitespaces = bool(charsmap)
        model.normalizer_spec.escape_whitespaces = mark_spaces
        model.pieces.add(piece="<unk>", type=kinds.UNKNOWN)
        for byte in range(256 if spell_bytes else 0):
            model.pieces.add(piece=f"<0x{byte:02X}>", type=kinds.BYTE)
        for piece, score in zip(self.pieces, self.scores, strict=True):
            shown = piece.replace(" ", SPACE_MARK) if mark_spaces else piece
            model.pieces.add(piece=shown, score=score)
        return model.SerializeToString()

    @cached_property
    def processor(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_proto=self.to_sentencepiece(mark_spaces=False))


def sentencepiece_schema() -> Any:
    """The classes of SentencePiece's files, which protobuf makes as they are imported."""
    return import_module("sentencepiece.sentencepiece_model_pb2")


def pool(lexicons: Iterable[Lexicon]) -> Lexicon:
    """One lexicon that holds every piece of the given ones, each with its highest score."""
    lexicons = list(lexicons)
    scores: dict[str, float] = {}
    for lexicon in lexicons:
        for piece, score in zip(lexicon.pieces, lexicon.scores, strict=True):
            scores[piece] = max(score, scores.get(piece, score))
    return Lexicon(tuple(scores), tuple(scores.values()), lexicons[0].merges)
