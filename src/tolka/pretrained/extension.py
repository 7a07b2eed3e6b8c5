"""A pretrained model's vocabulary, with the user's languages and letters, and less of the rest.

A new letter becomes a piece of the lexicon itself. As one of the tokenizer's "added tokens" it
would cut its word in two, and in M2M-100 take the id of a language.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from string import ascii_letters, digits, punctuation

from tolka.errors import InputError
from tolka.languages.orthography import orthography
from tolka.pretrained.families import MARIAN
from tolka.pretrained.finding import Source
from tolka.pretrained.pieces import BYTE_TOKEN, UNSPELLABLE
from tolka.pretrained.reading import Original, check_agreement, read
from tolka.pretrained.relatives import relatives
from tolka.pretrained.settings import Adaptation
from tolka.pretrained.trimming import alphabet_of, trim
from tolka.subwords.framing import Framing, tag_token
from tolka.subwords.lexicon import SPACE_MARK, Lexicon
from tolka.subwords.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


def extend(
    source: Source,
    texts: Mapping[str, Sequence[str]],
    directions: Iterable[tuple[str, str]],
    tags: Iterable[str],
    settings: Adaptation,
) -> Vocabulary:
    """A vocabulary that spells all of `texts`, by language, and frames `directions` and `tags`."""
    original = read(source)
    old = original.vocabulary
    used = {*texts, *(code for pair in directions for code in pair)}
    relatives(old, used, settings.like)  # A wrong `like` shows before the large download.
    languages = used.union(old.languages) if settings.trim == "none" else used
    tags = tuple(sorted({*old.tags, *tags}))
    framing = _framing(original, languages)
    words = {code: _count_words(lines) for code, lines in texts.items()}
    letters = _letters(words, used)
    alphabet = alphabet_of(words.values()) if settings.trim == "alphabet" else set()

    def fit(lexicon: Lexicon) -> Lexicon:
        lexicon = lexicon.with_characters(letters)
        if settings.trim == "none":
            return lexicon
        prompts = [token.replace(SPACE_MARK, " ") for token in framing.tokens]
        return trim(lexicon, set().union(*words.values()), alphabet, prompts)

    lexicons = [fit(lexicon) for lexicon in (*old.lexicons, old.target_lexicon) if lexicon]
    pieces = [piece.replace(" ", SPACE_MARK) for each in lexicons for piece in each.pieces]
    needed = dict.fromkeys([*framing.tokens, *map(tag_token, tags), *pieces])
    # M2M-100 counts positions from the padding's id, so that must not move.
    fixed = old.pad + 1 if framing.both_sides else 0
    head = len(old) if settings.trim == "none" else fixed
    tokens = [
        token
        for row, token in enumerate(old.tokens)
        if row < head or token in needed or BYTE_TOKEN.fullmatch(token)
    ]
    added = [token for token in needed if token not in old.ids]
    tokens += added
    if original.family is MARIAN:  # Tools that convert these models expect the padding last.
        tokens.append(tokens.pop(tokens.index(framing.pad)))
    new = Vocabulary(
        tokens,
        tuple(sorted(languages)),
        tags,
        (lexicons[0],),
        framing,
        {written: folded for written, folded in old.folds.items() if written not in letters},
        lexicons[1] if old.target_lexicon else None,
    )

    # A model that was never told of a language has none to encode with.
    probing = replace(old, languages=new.languages)
    for language, lines in texts.items():
        for target in (False, True) if old.target_lexicon else (False,):
            check_agreement(source.name, probing, original.tokenizer, lines, target)
            _check_spelling(new.target_side if target else new, language, list(words[language]))
    logger.info(
        "Keeping %s of the %s tokens of %s, and adding %s.",
        *(f"{count:,}" for count in (len(new) - len(added), len(old))),
        source.name,
        " ".join(added[:60]) + " ..." * (len(added) > 60) or "none",
    )
    return new


def _framing(original: Original, languages: set[str]) -> Framing:
    old = original.vocabulary.framing
    labels = {code: label for code, label in old.labels.items() if code in languages}
    prompts = {
        source: {target: words for target, words in each.items() if target in languages}
        for source, each in old.prompts.items()
        if source in languages
    }
    lead = next(iter(old.labels.values()), ())[:-1]
    # Every language gets a label, so that a child model can use any direction between them.
    for code in sorted(languages - set(labels)):
        labels[code] = (*lead, original.family.label_for(code))
    return replace(old, labels=labels, prompts=prompts)


def _count_words(lines: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for line in lines:
        counts.update(UNSPELLABLE.sub(" ", line).split(" "))
    del counts[""]
    return counts


def _letters(words: Mapping[str, Iterable[str]], languages: Iterable[str]) -> set[str]:
    """The characters of the text and of its languages' alphabets, in both cases, and ASCII."""
    seen = {character for each in words.values() for word in each for character in word}
    seen.update(*(orthography(code).letters for code in languages))
    cased = (other for each in seen for other in (each.lower(), each.upper()) if len(other) == 1)
    return {*seen, *cased, *ascii_letters, *digits, *punctuation}


def _check_spelling(vocabulary: Vocabulary, language: str, words: Sequence[str]) -> None:
    """No piece spans a space, so what holds for each distinct word holds for the whole text."""
    for word, back in zip(
        words, vocabulary.decode(vocabulary.encode(words, language)), strict=True
    ):
        if word != back:
            raise InputError(
                f"The pretrained vocabulary turns {word!r}, of your {language} text, into {back!r}."
                " Remove the lines that hold it, or choose another model."
            )
