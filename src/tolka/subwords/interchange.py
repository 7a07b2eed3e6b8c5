"""A vocabulary's lexicons as SentencePiece models, for use outside Tolka."""

from collections.abc import Mapping

from sentencepiece import SentencePieceNormalizer, set_min_log_level

from tolka.subwords.lexicon import SPACE_MARK, sentencepiece_schema
from tolka.subwords.vocabulary import Vocabulary


def sentencepiece_model(vocabulary: Vocabulary, language: str) -> bytes:
    """A model whose pieces, as strings, are the vocabulary's tokens."""
    # A learnt table names an ASCII byte by its character, whether or not that is a piece.
    characters = [token for token in vocabulary.tokens if len(token) == 1 and token.isascii()]
    lexicon = vocabulary.lexicon(language).with_characters(filter(str.isprintable, characters))
    return lexicon.to_sentencepiece(
        spell_bytes=spells_bytes(vocabulary), charsmap=compile_folds(vocabulary.folds)
    )


def spells_bytes(vocabulary: Vocabulary) -> bool:
    """Whether a character with no token becomes bytes, and not the unknown token."""
    return "<0x80>" in vocabulary.ids


def compile_folds(folds: Mapping[str, str]) -> bytes:
    """SentencePiece's form of the rules, which the tokenizers library reads too."""
    if set(folds) <= {SPACE_MARK}:
        return b""
    set_min_log_level(2)  # Errors only: it would report its work on standard error.
    rules = SentencePieceNormalizer(norm_map=list(folds.items())).serialized_normalizer_spec()
    return sentencepiece_schema().NormalizerSpec.FromString(rules).precompiled_charsmap
