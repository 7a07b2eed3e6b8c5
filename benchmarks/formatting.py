"""How often formatting lands on the right words, and what it costs the wording.

python -m benchmarks.formatting MODEL DATA --from de --to hsb

DATA holds `train` and `dev` in both languages, packed with xz or not. One to three words of each
dev sentence are made bold. The right words are those that a word aligner, trained on `train`, links
to them in the model's own translation. It is an automatic judge, so only spans whose every word has
a link, and whose links lie together, are counted.
"""

import argparse
import html
import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.data import data_lines
from tolka.corpus.links import links
from tolka.documents.formats import translate_html
from tolka.scoring.metrics import score
from tolka.translation.translator import Translator

WORD = re.compile(r"\w+")


def stems(text: str) -> list[str]:
    return [word.lower()[:6] for word in WORD.findall(text)]


def partners(
    train: Sequence[Sequence[str]], sources: Sequence[str], translations: Sequence[str]
) -> list[dict[int, int]]:
    """For each sentence, the words that are each other's likeliest partner, and that occur once."""
    pairs = [*zip(sources, translations, strict=True), *zip(*train, strict=True)]
    rows = [(stems(source) or [""], stems(target) or [""]) for source, target in pairs]
    return [
        {
            i: j
            for i, j in enumerate(table.argmax(axis=1).tolist())
            if table[:, j].argmax() == i and table[i, j] > 0.5 and right[j]
            if left.count(left[i]) == right.count(right[j]) == 1
        }
        for (left, right), table in zip(
            rows[: len(sources)], links(*zip(*rows, strict=True)), strict=False
        )
    ]


def cases(
    sources: Sequence[str], partnered: Sequence[dict[int, int]]
) -> list[tuple[int, tuple[str, str, str], range]]:
    """A sentence's number, its text before, in and after a span, and the span's target words."""
    chance, found = random.Random(0), []
    for number, (source, linked) in enumerate(zip(sources, partnered, strict=True)):
        words = list(WORD.finditer(source))
        size, spans = chance.randint(1, 3), []
        for start in range(len(words) - size + 1):
            there = [linked.get(word, -1) for word in range(start, start + size)]
            if min(there) >= 0 and max(there) - min(there) == size - 1:
                spans.append((words[start].start(), words[start + size - 1].end(), min(there)))
        if spans and len(words) > 4:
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
    found = cases(sources, partners(train, sources, whole))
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
