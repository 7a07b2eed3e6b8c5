"""Writes a vocabulary as tokenizer files that plain `transformers` loads."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from tolka.pretrained.families import MARIAN, Family
from tolka.pretrained.pieces import BYTE_TOKEN
from tolka.subwords.interchange import compile_folds, sentencepiece_model, spells_bytes
from tolka.subwords.lexicon import SPACE_MARK
from tolka.subwords.vocabulary import Vocabulary


def write_tokenizer(vocabulary: Vocabulary, family: Family, folder: Path) -> None:
    framing = vocabulary.framing
    config = {
        "pad_token": framing.pad,
        "unk_token": framing.unk,
        "eos_token": framing.eos,
        "clean_up_tokenization_spaces": False,
    }
    own = _write_marian(vocabulary, folder) if family is MARIAN else _write_json(vocabulary, folder)
    (folder / "tokenizer_config.json").write_text(json.dumps(config | own), encoding="utf-8")


def _write_marian(vocabulary: Vocabulary, folder: Path) -> dict[str, Any]:
    for name, side in ("source", vocabulary), ("target", vocabulary.target_side):
        (folder / f"{name}.spm").write_bytes(sentencepiece_model(side, side.languages[0]))
    (folder / "vocab.json").write_text(json.dumps(vocabulary.ids), encoding="utf-8")
    return {"tokenizer_class": "MarianTokenizer"}


def _write_json(vocabulary: Vocabulary, folder: Path) -> dict[str, Any]:
    framing, [lexicon] = vocabulary.framing, vocabulary.lexicons
    scores = {
        piece.replace(" ", SPACE_MARK): score
        for piece, score in zip(lexicon.pieces, lexicon.scores, strict=True)
    }
    # A label that follows a space is read as text. A special token would swallow that space.
    scores |= {label[-1]: 0.0 for label in framing.labels.values() if len(label) > 1}
    special = [t for t in vocabulary.tokens if t not in scores and not BYTE_TOKEN.fullmatch(t)]

    as_bytes = spells_bytes(vocabulary)
    if lexicon.merges:
        merges = _merges(scores, vocabulary.ids)
        model = models.BPE(
            vocabulary.ids, merges, unk_token=framing.unk, fuse_unk=True, byte_fallback=as_bytes
        )
        tokenizer = Tokenizer(model)
    else:
        lowest = min(scores.values())
        table = [(token, scores.get(token, lowest)) for token in vocabulary.tokens]
        tokenizer = Tokenizer(models.Unigram(table, vocabulary.unk, as_bytes))
    steps: list[Any] = [normalizers.NFC()]
    if charsmap := compile_folds(vocabulary.folds):
        steps.append(normalizers.Precompiled(charsmap))
    tokenizer.normalizer = normalizers.Sequence([*steps, normalizers.Replace(Regex(" {2,}"), " ")])
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace()])
    tokenizer.post_processor = processors.TemplateProcessing(
        ["$A", framing.eos], special_tokens=[(framing.eos, vocabulary.eos)]
    )
    tokenizer.add_special_tokens(special)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    if not framing.both_sides:
        return {"tokenizer_class": "PreTrainedTokenizerFast"}
    # M2M-100's own class has a fixed list of languages. NLLB's frames alike, and takes any.
    labels = list(dict.fromkeys(label for (label,) in framing.labels.values()))
    return {
        "tokenizer_class": "NllbTokenizer",
        "additional_special_tokens": labels,
        "src_lang": labels[0],
        # Left to their defaults, these would be added beyond the model's rows.
        **dict.fromkeys(["bos_token", "cls_token", "sep_token", "mask_token"]),
    }


def _merges(scores: dict[str, float], table: dict[str, int]) -> list[tuple[str, str]]:
    """SentencePiece joins any two pieces that make a third, best result first."""
    pieces = dict.fromkeys(p for p in sorted(scores, key=lambda p: -scores[p]) if p in table)
    return [
        (piece[:cut], piece[cut:])
        for piece in pieces
        for cut in range(1, len(piece))
        if piece[:cut] in pieces and piece[cut:] in pieces
    ]
