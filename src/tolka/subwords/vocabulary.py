"""The token table of a model, its language labels and tags, and how a sentence is framed."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from tolka.errors import InputError
from tolka.subwords.framing import Framing, label_token, tag_token
from tolka.subwords.lexicon import SPACE_MARK, Lexicon, pool

# Their ids in a learnt table. Code that may meet a pretrained one asks the vocabulary.
PAD, UNK, BOS, EOS = range(4)
FILE_NAME = "vocabulary.json"

_CONTROLS = ("<pad>", "<unk>", "<s>", "</s>")
# The bytes that UTF-8 uses. An ASCII character and its byte are one token.
_BYTES = tuple(bytes([byte]) for byte in (*range(0xC0), *range(0xC2, 0xF5)))
# Unused tokens, which a child model renames for its new languages and tags.
_SPARES = tuple(f"<spare:{index}>" for index in range(8))


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """One table of tokens for all languages: controls, labels, tags, bytes and pieces."""

    tokens: list[str]
    languages: tuple[str, ...]
    tags: tuple[str, ...]
    lexicons: tuple[Lexicon, ...]
    """One for all languages, or one for each."""
    pretrained: Framing | None = None
    """The framing of a pretrained model, if the table is that model's."""
    folds: dict[str, str] = field(default_factory=dict)
    """Characters that have no token, and what a pretrained model reads in their place."""
    target_lexicon: Lexicon | None = None
    """What cuts targets, where the two sides have a lexicon each, as in OPUS-MT."""

    @classmethod
    def of(
        cls,
        lexicons: Lexicon | Mapping[str, Lexicon],
        languages: Iterable[str],
        tags: Iterable[str] = (),
    ) -> Self:
        """Lays out the table for a joint lexicon, or for a lexicon by language."""
        languages, tags = tuple(dict.fromkeys(languages)), tuple(dict.fromkeys(tags))
        chosen = (lexicons,) if isinstance(lexicons, Lexicon) else _assign(lexicons, languages)
        pieces = (_token(piece.encode()) for lexicon in chosen for piece in lexicon.pieces)
        tokens = dict.fromkeys([*reserved_tokens(languages, tags), *pieces])
        return cls(list(tokens), languages, tags, chosen)

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        path = Path(folder) / FILE_NAME
        try:
            stored = json.loads(path.read_bytes())
            return cls(
                stored["tokens"],
                tuple(stored["languages"]),
                tuple(stored["tags"]),
                tuple(map(_read_lexicon, stored["lexicons"])),
                Framing.from_dict(stored["pretrained"]) if "pretrained" in stored else None,
                stored.get("folds", {}),
                _read_lexicon(stored["target_lexicon"]) if "target_lexicon" in stored else None,
            )
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path} is missing or damaged ({error}). Copy the whole folder again."
            ) from error

    def save(self, folder: Path | str) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        (Path(folder) / FILE_NAME).write_bytes(self._serialise())

    def __len__(self) -> int:
        return len(self.tokens)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"Vocabulary({len(self)} tokens for {', '.join(self.languages)})"

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two vocabularies only if they encode all text alike."""
        return hashlib.sha256(self._serialise()).hexdigest()[:16]

    @property
    def can_sample(self) -> bool:
        """Whether segmentations have probabilities, as sampling and the taboo task need."""
        return not any(lexicon.merges for lexicon in self.lexicons)

    @cached_property
    def framing(self) -> Framing:
        return self.pretrained or Framing.of(self.languages)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens)}

    @cached_property
    def pad(self) -> int:
        return self.ids[self.framing.pad]

    @cached_property
    def unk(self) -> int:
        return self.ids[self.framing.unk]

    @cached_property
    def start(self) -> int:
        """What the decoder reads first. It may be `pad` or `eos`."""
        return self.ids[self.framing.start]

    @cached_property
    def eos(self) -> int:
        return self.ids[self.framing.eos]

    @cached_property
    def target_side(self) -> Self:
        """The vocabulary that cuts targets: the same table, and most often the same lexicons."""
        if self.target_lexicon is None:
            return self
        return replace(self, lexicons=(self.target_lexicon,), target_lexicon=None)

    @cached_property
    def unwritable(self) -> list[int]:
        """The tokens that no translation may hold: controls, labels, tags and control bytes."""
        silent = (token for token, spelling in enumerate(self._spellings) if spelling < b" ")
        return [token for token in silent if token != self.eos]

    def inherit(self, languages: Iterable[str], tags: Iterable[str] = ()) -> Self:
        """The vocabulary of a child model: the same size and ids, with any new labels and tags."""
        new_languages = [code for code in dict.fromkeys(languages) if code not in self.languages]
        new_tags = [tag for tag in dict.fromkeys(tags) if tag not in self.tags]
        names = [*map(label_token, new_languages), *map(tag_token, new_tags)]
        free = [self.ids[spare] for spare in _SPARES if spare in self.ids]
        if len(names) > len(free):
            raise InputError(
                f"The parent's vocabulary has room for {len(free)} more languages and tags, not for"
                f" {', '.join(new_languages + new_tags)}. Use fewer, or train the parent with them."
            )
        tokens = list(self.tokens)
        for index, name in zip(free, names, strict=False):
            tokens[index] = name
        lexicons = self.lexicons
        if len(lexicons) > 1:
            lexicons += (pool(lexicons),) * len(new_languages)
        return replace(
            self,
            tokens=tokens,
            languages=(*self.languages, *new_languages),
            tags=(*self.tags, *new_tags),
            lexicons=lexicons,
        )

    def lexicon(self, language: str) -> Lexicon:
        return self.lexicons[self._lexicon_index(language)]

    def token_ids(self, language: str) -> list[int]:
        """The token for each of the `spellings` of a language's lexicon."""
        return self._token_ids[self._lexicon_index(language)]

    def encode(self, texts: Iterable[str], language: str) -> list[list[int]]:
        """The best segmentation of each text, with no label and no end mark."""
        encode, ids = self.lexicon(language).processor.encode, self.token_ids(language)
        if not self.pretrained:
            return [[ids[piece] for piece in encode(text)] for text in texts]
        # An unknown character comes as several bytes, but a pretrained model saw one token.
        encoded = ([ids[piece] for piece in encode(self._fold(text))] for text in texts)
        return [_squeeze(row, self.unk) if self.unk in row else row for row in encoded]

    def decode(self, id_lists: Iterable[Iterable[int]]) -> list[str]:
        """The inverse of `encode`. Controls, labels and bytes that spell nothing are left out."""
        spellings = self._spellings
        return [
            b"".join([spellings[token] for token in ids]).decode(errors="ignore").removeprefix(" ")
            for ids in id_lists
        ]

    def source_prefix(
        self, target: str, tag: str | None = None, *, source: str | None = None
    ) -> list[int]:
        """The tokens that begin a source: a language's label, then any tag."""
        self._check(target)
        self._check(source or target)
        if tag is not None and tag not in self.tags:
            raise InputError(
                f"The vocabulary has no tag {tag!r}."
                f" Its tags are: {', '.join(self.tags) or 'none'}."
            )
        label = [self.ids[token] for token in self.framing.source_prefix(source, target)]
        return label if tag is None else [*label, self.ids[tag_token(tag)]]

    def frame_source(
        self, ids: Iterable[int], target: str, tag: str | None = None, *, source: str | None = None
    ) -> list[int]:
        return [*self.source_prefix(target, tag, source=source), *ids, self.eos]

    def target_prefix(self, target: str) -> list[int]:
        """The tokens that the decoder is given after `start`, and does not choose."""
        self._check(target)
        return [self.ids[token] for token in self.framing.target_prefix(target)]

    def _fold(self, text: str) -> str:
        if self.folds.keys().isdisjoint(text):
            return text
        folded = "".join([self.folds.get(character, character) for character in text])
        return " ".join(filter(None, folded.split(" ")))

    def _check(self, language: str) -> None:
        if language not in self.languages:
            raise InputError(
                f"The vocabulary has no language {language!r}."
                f" Its languages are: {', '.join(self.languages)}."
            )

    def _lexicon_index(self, language: str) -> int:
        self._check(language)
        return self.languages.index(language) if len(self.lexicons) > 1 else 0

    def _serialise(self) -> bytes:
        stored: dict[str, Any] = {
            "languages": self.languages,
            "tags": self.tags,
            "tokens": self.tokens,
            "lexicons": [_write_lexicon(lexicon) for lexicon in self.lexicons],
        }
        if self.pretrained:
            stored |= {"pretrained": asdict(self.pretrained), "folds": self.folds}
        if self.target_lexicon:
            stored["target_lexicon"] = _write_lexicon(self.target_lexicon)
        return json.dumps(stored, ensure_ascii=False).encode()

    @cached_property
    def _token_ids(self) -> list[list[int]]:
        return [
            [self.ids.get(_token(spelling), self.unk) for spelling in lexicon.spellings()]
            for lexicon in self.lexicons
        ]

    @cached_property
    def _spellings(self) -> list[bytes]:
        lexicons = filter(None, (*self.lexicons, self.target_lexicon))
        known = {_token(each): each for lexicon in lexicons for each in lexicon.spellings()}
        return [known.get(token, b"") for token in self.tokens]


def reserved_tokens(languages: Iterable[str], tags: Iterable[str]) -> list[str]:
    """The tokens that a table holds whatever it learns. All of ASCII is among them."""
    names = [*map(label_token, languages), *map(tag_token, tags)]
    return [*_CONTROLS, *names, *_SPARES, *map(_token, _BYTES)]


def _assign(lexicons: Mapping[str, Lexicon], languages: Sequence[str]) -> tuple[Lexicon, ...]:
    """A language that has no lexicon of its own may use the pieces of all the others."""
    pooled = pool(lexicons.values())
    return tuple(lexicons.get(language, pooled) for language in languages)


def _read_lexicon(stored: Mapping[str, Any]) -> Lexicon:
    return Lexicon(tuple(stored["pieces"]), tuple(stored["scores"]), stored["merges"])


def _write_lexicon(lexicon: Lexicon) -> dict[str, Any]:
    return {"merges": lexicon.merges, "pieces": lexicon.pieces, "scores": lexicon.scores}


def _squeeze(ids: list[int], token: int) -> list[int]:
    """Makes one of each run of `token`."""
    return [each for i, each in enumerate(ids) if not (i and each == token == ids[i - 1])]


def _token(spelling: bytes) -> str:
    if len(spelling) == 1 and not b" " <= spelling <= b"~":
        return f"<0x{spelling[0]:02X}>"
    return spelling.decode().replace(" ", SPACE_MARK)
