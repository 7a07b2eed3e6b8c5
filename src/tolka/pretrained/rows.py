"""The rows of a model's tables for a new vocabulary: old ones as they were, new ones near kin."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from tolka.languages.codes import language_name
from tolka.pretrained.relatives import relatives
from tolka.pretrained.settings import Adaptation
from tolka.subwords.lexicon import SPACE_MARK
from tolka.subwords.vocabulary import Vocabulary

# Exact copies would leave č, ć and c alike for long: T5's rows are so large that a whole tuning
# hardly moves them. So a new row departs from its parents by this share of its peers' spread.
_NOVELTY = 0.5
_PEERS = 100
# Fewer labels than this say little about what a label looks like.
_FEWEST_PEERS = 4


@dataclass(frozen=True)
class NewRow:
    """Rows are named by their old ids."""

    parents: list[int]
    peers: list[int]
    """Tokens of its kind, which give it its spread, and its place if it has no parents."""


def plan_rows(old: Vocabulary, new: Vocabulary, settings: Adaptation) -> list[int | NewRow]:
    """For each token of `new`, its old id or how to make it."""
    old_labels = {code: old.ids[each[-1]] for code, each in old.framing.labels.items() if each}
    new_labels = {each[-1]: code for code, each in new.framing.labels.items() if each}
    kin = relatives(old, new.languages, settings.like)
    letters = [row for row, token in enumerate(old.tokens) if len(token) == 1 and token.isalpha()]
    labels = sorted(set(old_labels.values()))
    spelling = replace(old, languages=new.languages)

    def spell(text: str) -> list[int]:
        """Without the space that begins any text, where that is a piece of its own."""
        if text in old.ids:
            return [old.ids[text]]
        [ids] = spelling.encode([text], new.languages[0])
        return [] if old.unk in ids else [row for row in ids if old.tokens[row] != SPACE_MARK]

    def plan(token: str) -> NewRow:
        code = new_labels.get(token)
        if code is None and not token.startswith("<tag:"):
            forms = map(spell, _plainer(token.replace(SPACE_MARK, " ").strip()))
            return NewRow(next(filter(None, forms), []), letters[:_PEERS])
        peers = labels if len(labels) >= _FEWEST_PEERS else letters[:_PEERS]
        if code in kin:
            return NewRow([old_labels[kin[code]]], peers)
        return NewRow(spell(language_name(code)) if code and not labels else [], peers)

    return [old.ids[token] if token in old.ids else plan(token) for token in new.tokens]


def remake(table: Tensor, rows: Sequence[int | NewRow], settings: Adaptation, seed: int) -> Tensor:
    """From [old tokens, width] to [new tokens, width]."""
    generator = torch.Generator().manual_seed(seed)
    made = table[[0 if isinstance(row, NewRow) else row for row in rows]].float()
    for index, row in enumerate(rows):
        if not isinstance(row, NewRow):
            continue
        peers = table[row.peers].float()
        centre = peers.mean(0)
        if settings.new_rows == "random":
            made[index] = torch.randn(len(centre), generator=generator) * peers.std()
            continue
        # A random blend of the peers stays among the directions that the model knows.
        blend = torch.randn(len(peers), generator=generator) / math.sqrt(len(peers))
        made[index] = centre + _NOVELTY * blend @ (peers - centre)
        if row.parents:
            kinship = math.sqrt(1 - _NOVELTY**2)
            made[index] += kinship * (table[row.parents].float().mean(0) - centre)
    return made


def _plainer(text: str) -> list[str]:
    """Ever plainer forms: Ŧ may start from ŧ, T or t, and „ from a quotation mark."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    if len(bare) == 1:
        name = unicodedata.name(bare, "")
        if "QUOTATION" in name:
            bare = '"'
        elif " WITH " in name:
            bare = _named(name.partition(" WITH ")[0]) or bare
    return [form for form in (text, text.lower(), bare, bare.lower()) if form.strip()]


def _named(name: str) -> str | None:
    try:
        return unicodedata.lookup(name)
    except KeyError:
        return None
