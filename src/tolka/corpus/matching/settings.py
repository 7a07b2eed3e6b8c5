"""What is matched. Matching and trigram decoding must agree on what a word is."""

from dataclasses import dataclass

from tolka.settings import Count, Settings, Share

WORD = r"[\p{L}\p{M}]+"
LONGEST_WORD = 40
LONGEST_NGRAM = 3


@dataclass(frozen=True)
class Matching(Settings):
    """How the words, bigrams and trigrams of two close languages are paired."""

    words: Count = 50_000
    """How many of each language's commonest words take part. Time grows with its square."""
    lines: Count = 1_000_000
    """The most lines that are read of each corpus, evenly spread."""
    weighting: Share = 0.5
    """A pair's weight follows its frequency to this power: 0 weighs all alike."""
