"""How often formatting lands on the right words, and what it costs the wording.

python -m benchmarks.formatting MODEL DATA --from de --to hsb

DATA holds `train` and `dev` in both languages, packed with xz or not. One to three words of each
dev sentence are made bold. The right words are those that IBM model 1, trained on `train` in both
directions, links to them in the model's own translation. It is an automatic judge, so only spans
whose every word has a link, and whose links lie together, are counted.
"""

import argparse
import html
import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.data import data_lines
from tolka.documents.formats import translate_html
from tolka.scoring.metrics import score
from tolka.translation.translator import Translator

WORD = re.compile(r"\w+")
Lexicon = dict[tuple[str, str], float]


def stems(text: str) -> list[str]:
    return [word.lower()[:6] for word in WORD.findall(text)]


def learn(sources: Sequence[str], targets: Sequence[str]) -> Lexicon:
    """The chance of each target stem given each source stem, after five passes of EM."""
    pairs: dict[tuple[str, str], int] = {}
    cells, columns, column = [], [], 0
    for source, target in zip(map(stems, sources), map(stems, targets), strict=True):
        for word in target:
            cells += [pairs.setdefault((given, word), len(pairs)) for given in ["", *source]]
            columns += [column] * (len(source) + 1)
            column += 1
    cells, columns = np.array(cells), np.array(columns)
    given = np.unique([source for source, _ in pairs], return_inverse=True)[1]
    chance = np.ones(len(pairs))
    for _ in range(5):
        counts = np.bincount(cells, chance[cells] / np.bincount(columns, chance[cells])[columns])
        chance = counts / np.bincount(given, counts)[given]
    return dict(zip(pairs, chance.tolist(), strict=True))


def links(source: str, target: str, forward: Lexicon, backward: Lexicon) -> dict[int, int]:
    """Words that are each other's likeliest partner, and that occur once."""
    left, right = stems(source), stems(target)
    table = np.array(
        [[forward.get((a, b), 0) * backward.get((b, a), 0) + (a == b) for b in right] for a in left]
    )
    return {
        i: j
        for i, j in enumerate(table.argmax(axis=1).tolist() if right else [])
        if table[:, j].argmax() == i and table[i, j] > 0.003
        if left.count(left[i]) == right.count(right[j]) == 1
    }


def cases(
    sources: Sequence[str], translations: Sequence[str], forward: Lexicon, backward: Lexicon
) -> list[tuple[int, tuple[str, str, str], range]]:
    """A sentence's number, its text before, in and after a span, and the span's target words."""
    chance, found = random.Random(0), []
    for number, (source, target) in enumerate(zip(sources, translations, strict=True)):
        words = list(WORD.finditer(source))
        linked = links(source, target, forward, backward) if len(words) > 4 else {}
        size, spans = chance.randint(1, 3), []
        for start in range(len(words) - size + 1):
            there = [linked.get(word, -1) for word in range(start, start + size)]
            if min(there) >= 0 and max(there) - min(there) == size - 1:
                spans.append((words[start].start(), words[start + size - 1].end(), min(there)))
        if spans:
            start, end, first = chance.choice(spans)
            parts = source[:start], source[start:end], source[end:]
            found.append((number, parts, range(first, first + size)))
    return found


def bold_words(markup: str) -> range:
    before, inside, _ = (WORD.findall(html.unescape(part)) for part in re.split("</?b>", markup))
    return range(len(before), len(before) + len(inside))


def by_position(parts: tuple[str, str, str], target: str) -> range:
    before, inside, after = (len(WORD.findall(part)) for part in parts)
    scale = len(WORD.findall(target)) / (before + inside + after)
    return range(round(before * scale), round(before * scale) + max(1, round(inside * scale)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--train", type=int, default=20_000, help="pairs for the judge")
    parser.add_argument("--dev", type=int, default=1000, help="sentences to try")
    options = parser.parse_args()
    languages = options.source, options.target
    train = [data_lines(options.data, f"train.{code}")[: options.train] for code in languages]
    sources, references = (data_lines(options.data, f"dev.{c}")[: options.dev] for c in languages)
    sources = [" ".join(source.split()) for source in sources]
    translator = Translator(options.model)

    def translate(texts):
        return translator.results(texts, *languages)

    whole = [translation.text for translation in translate(sources)]
    found = cases(sources, whole, learn(*train), learn(*train[::-1]))
    page = "\n".join("<p>{}<b>{}</b>{}</p>".format(*map(html.escape, p)) for _, p, _ in found)
    rows = [row[3:-4] for row in translate_html(page, translate, *languages).text.split("\n")]
    print(f"{len(found)} spans         exact  overlapping")
    for name, spans in {
        "Tolka": map(bold_words, rows),
        "by position": (by_position(parts, whole[number]) for number, parts, _ in found),
    }.items():
        right = Counter()
        for span, (_, _, wanted) in zip(spans, found, strict=True):
            right.update(exact=span == wanted, overlapping=bool(set(span) & set(wanted)))
        print(
            f"{name:14} {right['exact'] / len(found):8.1%} {right['overlapping'] / len(found):8.1%}"
        )

    pieces = iter(translate([part for _, parts, _ in found for part in parts]))
    references = [references[number] for number, _, _ in found]
    for name, texts in {
        "Tolka": [html.unescape(re.sub("</?b>", "", row)) for row in rows],
        "no formatting": [whole[number] for number, _, _ in found],
        "run by run": ["".join(next(pieces).text for _ in range(3)) for _ in found],
    }.items():
        print(f"{name:14} chrF {score(texts, references).chrf.score:.1f}")


if __name__ == "__main__":
    main()
