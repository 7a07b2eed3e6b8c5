"""Carrying the tags of one sentence over to its translation.

Ranges form a tree. Each gets one unbroken window of its parent's words, apart from its siblings'
but in any order, so the tags nest as they did and none is repeated. Where that fails, they are
spread by position.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from tolka.documents.projection.layout import Mark
from tolka.documents.projection.locating import Locator, probe
from tolka.documents.projection.spreading import spread
from tolka.documents.projection.words import Pair
from tolka.documents.tokens import Kind, Tag

Placed = list[tuple[int, Tag]]

# The search weighs every window for every range, which would be slow in text with no full stops.
_MOST_WORDS = 200
_DEEPEST = 30


@dataclass
class _Node:
    """A range or a point, or several of them that share a word."""

    words: range
    marks: range
    children: list["_Node"] = field(default_factory=list)
    opens: bool = True
    """False if it began in an earlier sentence, and so must hold this one's start."""
    closes: bool = True
    splits_word: bool = False


class Placement:
    """Says which `probes` it needs translated, and then places the tags."""

    def __init__(self, pair: Pair, marks: Sequence[Mark], ordered: bool) -> None:
        self._pair, self._marks = pair, marks
        self._source, self._target = pair.source_words, pair.target_words
        self._offsets = {mark.tag: mark.offset for mark in marks}
        too_long = max(len(self._source), len(self._target)) > _MOST_WORDS
        self._roots = None if ordered or too_long else self._tree()
        self.sure = self._roots is not None
        """Whether every range was found by its words."""
        cuts = {0, len(self._source)}
        nodes = list(self._roots or ())
        for node in nodes:
            cuts |= {node.words.start, node.words.stop}
            if all(map(self._is_punctuation, node.words)):
                host = self._host(marks[node.marks.start])
                cuts |= {host.start, host.stop}
            nodes += node.children
        self._cuts = sorted(cuts)
        phrases = [range(*phrase) for phrase in pairwise(self._cuts)] if len(cuts) > 2 else []
        self.probes = [text for phrase in phrases if (text := probe(self._source, phrase))]

    def place(self, probes: Mapping[str, str]) -> Placed:
        """Each tag with its offset in the target, in the order in which to write them."""
        whole = range(len(self._source)), range(len(self._target))
        if self._roots is None:
            return self._spread(range(len(self._marks)), *whole)
        self._locator = Locator(self._pair, self._cuts, probes)
        return self._level(self._roots, *whole)

    def _tree(self) -> list[_Node] | None:
        """None if ranges overlap, since then only their old order is known to be valid."""
        levels: list[list[_Node]] = [[]]
        opened: list[int] = []
        for index, mark in enumerate(self._marks):
            if mark.tag.kind is Kind.OPEN:
                opened.append(index)
                levels.append([])
            elif mark.tag.kind is not Kind.CLOSE:
                self._add(levels[-1], index, index, [])
            elif not opened:
                children, levels = levels[0], [[]]
                self._add(levels[0], None, index, children)
            elif self._marks[opened[-1]].pair == mark.pair:
                children = levels.pop()
                self._add(levels[-1], opened.pop(), index, children)
            else:
                return None
        while opened:
            children = levels.pop()
            self._add(levels[-1], opened.pop(), None, children)
        nodes = levels[0]
        for _ in range(_DEEPEST):
            nodes = [child for node in nodes for child in node.children]
        return None if nodes else levels[0]

    def _add(
        self, siblings: list[_Node], first: int | None, last: int | None, children: list[_Node]
    ) -> None:
        start = 0 if first is None else self._marks[first].offset
        end = len(self._pair.source) if last is None else self._marks[last].offset
        words = self._source.touching(start, end)
        marks = range(first or 0, len(self._marks) if last is None else last + 1)
        node = _Node(words, marks, children, first is not None, last is not None)
        # An initial or an ending keeps its share of the word. A part of a compound takes it all.
        node.splits_word = end - start < 3 and bool(
            self._source.touching(start, start) or self._source.touching(end, end)
        )
        while siblings and siblings[-1].words.stop > node.words.start:
            other = siblings.pop()
            words = range(other.words.start, node.words.stop)
            marks = range(other.marks.start, node.marks.stop)
            node = _Node(words, marks, [], other.opens, node.closes, splits_word=True)
        siblings.append(node)

    def _level(self, nodes: Sequence[_Node], source: range, target: range) -> Placed:
        if not nodes:
            return []
        windows = self._windows([node for node in nodes if node.words], source, target)
        if windows is None:
            self.sure = False
            return self._spread(range(nodes[0].marks.start, nodes[-1].marks.stop), source, target)
        groups: list[Placed] = []
        for node in nodes:
            if window := windows.get(node.marks):
                groups.append(self._range(node, window))
            else:
                offset = self._point(node, source, target, list(windows.values()))
                groups.append([(offset, self._marks[index].tag) for index in node.marks])
        # The sort is stable, so tags that land together keep their order.
        groups.sort(key=lambda group: (group[0][0], group[-1][0]))
        for before, after in pairwise(groups):
            self._join(before, after)
        return [placed for group in groups for placed in group]

    def _join(self, before: Placed, after: Placed) -> None:
        """Ranges that touched touch again, so that an underline through both has no gap."""
        (end, closing), (start, opening) = before[-1], after[0]
        offset = self._offsets[closing]
        touch = closing.kind is Kind.CLOSE and opening.kind is Kind.OPEN
        if touch and offset == self._offsets[opening] and self._pair.target[end:start].isspace():
            if self._pair.source[offset - 1].isspace():
                before[-1] = start, closing
            elif self._pair.source[offset : offset + 1].isspace():
                after[0] = end, opening

    def _range(self, node: _Node, window: range) -> Placed:
        if node.splits_word:
            return self._spread(node.marks, node.words, window)
        offsets = self._target.offsets(window)
        opening = [(offsets.start, self._marks[node.marks[0]].tag)] if node.opens else []
        closing = [(offsets.stop, self._marks[node.marks[-1]].tag)] if node.closes else []
        return [*opening, *self._level(node.children, node.words, window), *closing]

    def _windows(
        self, nodes: Sequence[_Node], source: range, target: range
    ) -> dict[range, range] | None:
        """The target's words for each node, by its marks. The surest nodes choose first."""
        if len(nodes) == 1 and nodes[0].words == source:
            return {nodes[0].marks: target}
        inside = slice(target.start, target.stop)
        tables = [self._locator.scores(node.words)[inside, inside] for node in nodes]
        for node, table in zip(nodes, tables, strict=True):
            if not node.opens:
                table[1:] = -np.inf
            if not node.closes:
                table[:, :-1] = -np.inf
        windows: dict[range, range] = {}
        for node, table in sorted(
            zip(nodes, tables, strict=True),
            key=lambda item: (
                item[0].opens and item[0].closes,
                -item[1].max() / len(item[0].words),
            ),
        ):
            for taken in windows.values():
                table[: taken.stop - target.start, taken.start - target.start :] = -np.inf
            if table.max() > -np.inf:
                first, last = divmod(int(table.argmax()), len(target))
                windows[node.marks] = window = target[first : last + 1]
                self.sure &= self._locator.is_found(node.words, window)
            elif not self._is_lost_sign(node):
                return None
        covered = {word for node in nodes for word in node.words}
        if all(word in covered or self._is_punctuation(word) for word in source):
            self._fill(windows, target)
        return windows

    def _is_punctuation(self, word: int) -> bool:
        return self._source.is_sign[word] and self._source.starts[word] not in self._pair.links

    def _is_lost_sign(self, node: _Node) -> bool:
        """Formatting on punctuation that the translation lacks had better cover nothing."""
        return node.opens and node.closes and all(map(self._is_punctuation, node.words))

    def _fill(self, windows: dict[range, range], target: range) -> None:
        """Where the source has no word outside the ranges, each grows over the loose ones."""
        order = sorted(windows, key=lambda marks: windows[marks].start)
        stops = [windows[marks].start for marks in order[1:]] + [target.stop]
        loose = [word for word in target if not self._target.is_sign[word]]
        for marks, stop in zip(order, stops, strict=False):
            window = windows[marks]
            reach = [word for word in loose if word < stop] + [window.start, window[-1]]
            windows[marks] = range(min(reach), max(reach) + 1)
            loose = [word for word in loose if word >= stop]

    def _host(self, mark: Mark) -> range:
        """The word that a point clings to, with the signs between them."""
        before, words = self._pair.source[mark.offset - 1 : mark.offset], self._source
        place = words.touching(mark.offset, mark.offset).start
        if place < len(words) and words.starts[place] == mark.offset and before.isspace():
            return range(place, place + 1)
        start = max(place - 1, 0)
        while start and self._is_punctuation(start):
            start -= 1
        return range(start, max(place, 1))

    def _point(self, node: _Node, source: range, target: range, taken: Sequence[range]) -> int:
        """The offset in the target for tags with no words between them."""
        offsets = self._target.offsets(target)
        if not node.opens or (node.closes and node.words.start <= source.start):
            return offsets.start
        if not node.closes or node.words.start >= source.stop:
            return offsets.stop
        host = self._host(self._marks[node.marks.start])
        leads = host.start >= node.words.start
        if all(map(self._is_punctuation, range(node.words.start, source.stop))):
            # A note at the end of a sentence belongs to all of it.
            word = next((w for w in reversed(target) if not self._is_stop(w)), target[-1])
        else:
            inside = slice(target.start, target.stop)
            table = self._locator.scores(host)[inside, inside]
            word = target[divmod(int(table.argmax()), len(target))[not leads]]
        window = next((window for window in taken if word in window), range(word, word + 1))
        offsets = self._target.offsets(window)
        return offsets.start if leads else offsets.stop

    def _is_stop(self, word: int) -> bool:
        is_link = self._target.starts[word] in self._pair.links.values()
        return self._target.is_sign[word] and not is_link

    def _spread(self, marks: range, source: range, target: range) -> Placed:
        here, there = self._source.offsets(source), self._target.offsets(target)
        return spread(self._pair, self._marks[marks.start : marks.stop], here, there)
