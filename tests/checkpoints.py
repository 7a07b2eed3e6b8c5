"""Tiny pretrained models, made with the real classes and laid out as each family's real files are.

They know English, German and Czech text, and lack the Sorbian and Sámi letters ć, ł, ń, ŋ and ŧ.
"""

import io
import json
import random
from functools import cache

import pytest

FAMILIES = ["m2m100", "nllb", "t5", "madlad", "marian"]
WORDS = {
    "en": "the house stands in a long street and water is good for children who read 12 books",
    "de": "das Haus steht in der großen Straße und Wasser ist gut für Kinder die 30 Bücher lesen",
    "cs": "dům stojí v dlouhé ulici a voda je dobrá pro děti které čtou řeč také každý šest knih",
    "ru": "дом стоит на длинной улице и вода полезна для детей которые читают книги",
    "hsb": "dom steji w dołhej hasy a woda je dobra za dźěći kiž čitaja Łužica dźeń šěsć knihow",
}


def sentences(language, count=60):
    draw = random.Random(language)
    words = WORDS[language].split()
    return [" ".join(draw.sample(words, 5)) + draw.choice(".?,") for _ in range(count)]


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """Gives the folder of a family's model, which must not be changed."""
    pytest.importorskip("transformers", reason="needs the `pretrained` extra")

    @cache
    def make(family):
        import torch

        folder = tmp_path_factory.mktemp("checkpoints") / family
        folder.mkdir()
        with torch.random.fork_rng():
            torch.manual_seed(0)
            _MAKERS[family](folder)
        return folder

    return make


def _sentencepiece(path, languages, kind, size, extra=(), **options):
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([*(s for code in languages for s in sentences(code)), *extra]),
        model_writer=model,
        model_type=kind,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    path.write_bytes(model.getvalue())
    processor = SentencePieceProcessor(model_proto=model.getvalue())
    return [processor.id_to_piece(index) for index in range(len(processor))]


def _weights(model):
    """Fresh weights are so small, and biases so nearly zero, that any two models would agree."""
    import torch

    for name, weight in model.named_parameters():
        if "embed_positions" not in name:
            gain = weight.dim() == 1 and name.endswith("weight")
            torch.nn.init.normal_(weight, mean=float(gain), std=0.2)
    return model


def _write(folder, name, content):
    (folder / name).write_text(json.dumps(content), encoding="utf-8")


def _card(folder, licence, languages=()):
    head = f"---\nlicense: {licence}\nlanguage: [{', '.join(languages)}]\n---\n"
    (folder / "README.md").write_text(head, encoding="utf-8")


_SHAPE = {
    **{"d_model": 32, "encoder_ffn_dim": 48, "decoder_ffn_dim": 48, "scale_embedding": True},
    **{"encoder_layers": 2, "decoder_layers": 2},
    **{"encoder_attention_heads": 2, "decoder_attention_heads": 2},
}
_T5_SHAPE = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 2}
_ALL = ["en", "de", "cs", "ru"]


def _fairseq(folder, rows):
    """Published as a pickle that names the tied table four times."""
    import torch
    from transformers import M2M100Config, M2M100ForConditionalGeneration

    config = M2M100Config(vocab_size=rows, encoder_layerdrop=0.0, decoder_layerdrop=0.0, **_SHAPE)
    config.save_pretrained(folder)
    model = _weights(M2M100ForConditionalGeneration(config))
    torch.save(model.state_dict(), folder / "pytorch_model.bin")


def _m2m100(folder):
    """Ids come from vocab.json. A hundred languages and eight unused rows follow it."""
    pieces = _sentencepiece(folder / "sentencepiece.bpe.model", _ALL, "bpe", 300)[3:]
    random.Random(0).shuffle(pieces)
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *pieces]
    _write(folder, "vocab.json", {token: index for index, token in enumerate(tokens)})
    _write(folder, "tokenizer_config.json", {"src_lang": None, "tgt_lang": None})
    _fairseq(folder, len(tokens) + 108)
    _card(folder, "mit")


def _nllb(folder):
    """Ids are SentencePiece's plus one. The languages, a mask and two unused rows follow."""
    from transformers import NllbTokenizer
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

    pieces = _sentencepiece(folder / "sentencepiece.bpe.model", _ALL, "bpe", 300)[3:]
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *pieces, *FAIRSEQ_LANGUAGE_CODES, "<mask>"]
    table = {token: index for index, token in enumerate(tokens)}
    splits = [(piece[:cut], piece[cut:]) for piece in pieces for cut in range(1, len(piece))]
    merges = [(left, right) for left, right in splits if left in table and right in table]
    charsmap = _charsmap(folder / "sentencepiece.bpe.model")
    NllbTokenizer(table, merges, _spm_precompiled_charsmap=charsmap).save_pretrained(folder)
    _fairseq(folder, len(tokens) + 2)
    _card(folder, "cc-by-nc-4.0")


def _charsmap(path):
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    return ModelProto.FromString(path.read_bytes()).normalizer_spec.precompiled_charsmap


def _t5(folder):
    """A hundred sentinels and some unused rows follow the pieces. Directions are prompts."""
    from transformers import T5Config, T5ForConditionalGeneration

    prompt = "translate English to German: "
    controls = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    pieces = _sentencepiece(folder / "spiece.model", _ALL, "unigram", 200, [prompt] * 9, **controls)
    config = T5Config(
        vocab_size=len(pieces) + 128,
        decoder_start_token_id=0,
        task_specific_params={"translation_en_to_de": {"prefix": prompt}, "summarization": {}},
        **_T5_SHAPE,
    )
    _weights(T5ForConditionalGeneration(config)).save_pretrained(folder)
    _card(folder, "apache-2.0")


def _madlad(folder):
    """Labels are pieces, the decoder starts from <unk>, and the output table is its own."""
    import torch
    from safetensors.torch import save_file
    from sentencepiece import SentencePieceProcessor
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import T5Config, T5ForConditionalGeneration

    labels = [f"<2{code}>" for code in (*_ALL, "fi", "fr_CA", "fr", "back_translated")]
    controls = {"unk_id": 0, "bos_id": 1, "eos_id": 2, "normalization_rule_name": "identity"}
    options = controls | {"user_defined_symbols": labels, "byte_fallback": True}
    pieces = _sentencepiece(folder / "spiece.model", _ALL, "unigram", 460, **options)
    scores = map(SentencePieceProcessor(str(folder / "spiece.model")).get_score, range(len(pieces)))
    tokenizer = Tokenizer(models.Unigram(list(zip(pieces, scores, strict=True)), 0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.save(str(folder / "tokenizer.json"))
    named = {"tokenizer_class": "T5Tokenizer", "pad_token": "<s>", "extra_ids": 0}
    _write(folder, "tokenizer_config.json", named | {"additional_special_tokens": []})

    config = {
        **{"model_type": "t5", "vocab_size": len(pieces), "feed_forward_proj": "gated-gelu"},
        **{"decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2},
        **{"tie_word_embeddings": False, **_T5_SHAPE},
    }
    _write(folder, "config.json", config)
    tensors = _weights(T5ForConditionalGeneration(T5Config(**config))).state_dict()
    del tensors["shared.weight"], tensors["encoder.embed_tokens.weight"]
    tensors["lm_head.weight"] = torch.randn_like(tensors["lm_head.weight"]) * 0.2
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    _card(folder, "apache-2.0")


def _marian(folder):
    """Each side has its subwords, in one table that ends with the padding and lacks a few."""
    import torch
    from transformers import MarianConfig, MarianMTModel

    source = _sentencepiece(folder / "source.spm", ["de", "en"], "unigram", 120)[3:]
    target = _sentencepiece(folder / "target.spm", ["cs", "ru"], "unigram", 120)[3:]
    pieces = sorted({*source, *target} - {"▁Kinder", "ß"})
    tokens = ["</s>", "<unk>", *pieces, "<pad>"]
    _write(folder, "vocab.json", {token: index for index, token in enumerate(tokens)})
    _write(folder, "tokenizer_config.json", {"source_lang": "de", "target_lang": "cs"})
    pad = len(tokens) - 1
    config = MarianConfig(
        vocab_size=len(tokens),
        pad_token_id=pad,
        decoder_start_token_id=pad,
        activation_function="swish",
        max_position_embeddings=512,
        **_SHAPE,
    )
    model = _weights(MarianMTModel(config))
    model.model.shared.weight.data[pad] = 0
    torch.nn.init.normal_(model.final_logits_bias, std=0.5)
    model.save_pretrained(folder)
    _card(folder, "cc-by-4.0", ["de", "cs"])


_MAKERS = {"m2m100": _m2m100, "nllb": _nllb, "t5": _t5, "madlad": _madlad, "marian": _marian}
