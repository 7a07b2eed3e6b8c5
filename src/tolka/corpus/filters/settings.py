"""What cleaning does: a preset of thresholds, and the user's changes to it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from tolka.settings import Count, NonNegative, Positive, Settings, Share

Preset = Literal["default", "thesis", "helsinki", "synthetic", "none"]
Step = Literal[
    "mojibake",
    "too short",
    "too few words",
    "too long",
    "too many words",
    "long word",
    "word ratio",
    "length ratio",
    "digits",
    "letters",
    "script",
    "numerals",
    "untranslated",
    "swapped",
    "wrong language",
    "entropy",
    "unlikely",
    "misaligned",
    "already known",
    "duplicate",
]


@dataclass(frozen=True)
class Cleaning(Settings):
    """A threshold that is left out comes from the preset; one that the preset lacks is off."""

    preset: Preset = "default"
    """`thesis` and `helsinki` are the papers' filters; `synthetic` is for a machine's
    translations; `none` only mends text and drops blanks."""
    skip: tuple[Step, ...] = ()
    """Filters to turn off, by the reason that they give, such as `duplicate` or `misaligned`."""
    short_entry: NonNegative | None = None
    """Rows with no more characters than this on any side, such as terms, names and dates, are too
    short to judge: they are spared all but the limits on length, mojibake and duplicates."""
    max_mojibake: NonNegative | None = None
    """Most traces of a wrong encoding in a row, such as `Ã¤` or U+FFFD."""
    min_characters: Count | None = None
    """Fewest characters on a side."""
    max_characters: Count | None = None
    """Most characters on a side."""
    min_words: Count | None = None
    """Fewest words on a side."""
    max_words: Count | None = None
    """Most words on a side."""
    max_word_length: Count | None = None
    """Every word must have fewer characters than this."""
    max_word_ratio: Positive | None = None
    """The ratio of the sides' word counts must be below this."""
    max_length_ratio: Positive | None = None
    """The ratio of the sides' character counts, over the corpus's usual one, must be below this."""
    max_digits: Share | None = None
    """Largest share of digits among a side's characters."""
    min_letters: Share | None = None
    """Least share of letters among a side's characters, spaces included."""
    min_script: Share | None = None
    """Least share of a side's letters that are in the language's scripts."""
    scripts: tuple[str, ...] | None = None
    """ISO 15924 codes, such as `Latn`. Left out, they are those that each column is written in."""
    min_numerals: Share | None = None
    """Least similarity of the two sides' digits, zeros aside."""
    max_copied: NonNegative | None = None
    """Most words in a row whose sides are the same but for case, spaces and punctuation."""
    swap_margin: Positive | None = None
    """Swap a row's sides back if both read better in the other language, by these bits in all."""
    max_foreign: Positive | None = None
    """Most bits of evidence that a side is in another language than its column."""
    max_entropy: Positive | None = None
    """Most bits for each word under a character 5-gram model of the language."""
    max_surprise: Positive | None = None
    """Most bits for each character under that model, over the corpus's usual number."""
    max_misaligned: Share | None = None
    """Highest probability that the sides are not whole translations of each other."""

    def resolved(self) -> "Cleaning":
        """These settings with the preset's thresholds filled in."""
        preset = _PRESETS[self.preset]
        unset = {name: value for name, value in preset.items() if getattr(self, name) is None}
        skipped = _SKIPPED.get(self.preset, ())
        return replace(self, **unset, skip=tuple(dict.fromkeys([*self.skip, *skipped])))


_PRESETS: dict[Preset, dict[str, Any]] = {
    "default": {
        "short_entry": 20,
        "max_mojibake": 0,
        "max_characters": 1500,
        "max_length_ratio": 3,
        "min_letters": 0.1,
        "min_script": 0.1,
        "max_copied": 3,
        "swap_margin": 20,
        "max_foreign": 30,
        "max_misaligned": 0.25,
    },
    # Tars, section 4.2.
    "thesis": {
        "max_characters": 1000,
        "max_words": 400,
        "max_word_length": 50,
        "max_word_ratio": 3,
        "max_digits": 0.5,
        "min_letters": 0.75,
        "min_script": 1,
        "scripts": ("Latn",),
        "min_numerals": 0.5,
    },
    # Scherrer, Grönroos and Virpioja, section 2. They give no threshold for the script.
    "helsinki": {
        "min_characters": 5,
        "max_characters": 3000,
        "min_words": 1,
        "max_words": 300,
        "min_script": 0.5,
        "max_copied": 0,
        "max_entropy": 50,
    },
    # The real side has been cleaned already, and the sides cannot be swapped or out of step.
    "synthetic": {
        "short_entry": 20,
        "max_characters": 1500,
        "max_length_ratio": 2,
        "max_copied": 3,
        "max_surprise": 2,
    },
    "none": {},
}
_SKIPPED: dict[Preset, tuple[Step, ...]] = {
    "thesis": ("already known", "duplicate"),
    "none": ("already known", "duplicate"),
}
