import itertools
import math
from dataclasses import dataclass

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tolka.decoding.search import search
from tolka.decoding.settings import Decoding, batches
from tolka.models.architecture import Architecture
from tolka.models.context import MaskedContext, attention_bias
from tolka.models.transformer import Transformer
from tolka.subwords.vocabulary import BOS, EOS, PAD, UNK

SIZE = 7
SOURCES = [[4, 5, 6, 4, EOS], [6, EOS], [5, 5, 4, EOS]]


@dataclass(frozen=True)
class Short(Decoding):
    def limit(self, source_length):
        return 4 if source_length > 2 else 3


def random_model(seed, size=SIZE):
    torch.manual_seed(seed)
    model = Transformer(Architecture(32, 1, 1, 2, 32), size)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, mean=float(weight.dim() == 1), std=0.25)
    return model.eval()


@torch.no_grad()
def next_probabilities(model, source, prefix):
    """From a whole forward pass, with no cache and no padding."""
    shape, length = model.architecture, len(prefix) + 1
    causal = attention_bias(torch.ones(1, length, length).tril().bool(), torch.float32)
    states = model(
        torch.tensor([source]),
        torch.tensor([[BOS, *prefix]]),
        MaskedContext(shape, torch.arange(len(source))[None], None),
        MaskedContext(shape, torch.arange(length)[None], causal),
    )
    logits = (states[0, -1] @ model.embedding.T).double()
    logits[[PAD, UNK, BOS] + [EOS] * (not prefix)] = -math.inf
    return logits.softmax(0)


def enumerate_all(models, source, limit, prefix=(), total=0.0):
    mean = sum(next_probabilities(model, source, prefix) for model in models) / len(models)
    for token in mean.nonzero()[:, 0].tolist():
        longer, score = (*prefix, token), total + math.log(mean[token])
        if token == EOS or len(longer) == limit:
            yield longer, score
        else:
            yield from enumerate_all(models, source, limit, longer, score)


@pytest.mark.parametrize(("seeds", "penalty"), [([0], 1.0), ([1], 0.0), ([2, 3], 0.6)])
def test_a_beam_that_holds_everything_finds_the_best_by_brute_force(seeds, penalty):
    models = [random_model(seed) for seed in seeds]
    decoding = Short(beam=120, length_penalty=penalty)
    for source, found in zip(SOURCES, search(models, SOURCES, decoding), strict=True):
        scored = enumerate_all(models, source, decoding.limit(len(source)))
        score, best = max((total / len(ids) ** penalty, ids) for ids, total in scored)
        assert found.ids + [EOS] * found.finished == list(best)
        assert found.score == pytest.approx(score, abs=1e-4)


def test_greedy_search_takes_the_likeliest_token_each_time():
    models = [random_model(4), random_model(5)]
    for source, found in zip(SOURCES, search(models, SOURCES, 1), strict=True):
        ids = []
        while EOS not in ids and len(ids) < Decoding().limit(len(source)):
            ids.append(int(sum(next_probabilities(m, source, ids) for m in models).argmax()))
        assert found.ids + [EOS] * found.finished == ids


@pytest.mark.parametrize("beam", [1, 3])
def test_a_translation_does_not_depend_on_its_batch(beam):
    model = random_model(6, size=12)
    sources = [[*torch.randint(4, 12, (length,)).tolist(), EOS] for length in range(1, 13)]
    alone = [search([model], [source], beam)[0].ids for source in sources]
    assert [found.ids for found in search([model], sources, beam)] == alone


@pytest.mark.parametrize("beam", [1, 3])
def test_suppressed_tokens_and_repeated_ngrams_never_appear(beam):
    decoding = Decoding(beam, no_repeat_ngram=2)
    for found in search([random_model(7, size=12)], SOURCES, decoding, [PAD, UNK, BOS, 4, 5]):
        assert min(found.ids) > 5
        assert len(set(itertools.pairwise(found.ids))) == len(found.ids) - 1


def test_bfloat16_models_and_empty_input_work():
    model = random_model(0).bfloat16()
    assert search([model], []) == []
    assert all(found.ids and math.isfinite(found.score) for found in search([model], SOURCES, 2))


@given(st.lists(st.integers(1, 60)), st.integers(1, 200))
def test_batches_hold_each_source_once_within_the_budget_and_under_one_limit(lengths, tokens):
    made = list(batches([[0] * length for length in lengths], tokens, Decoding()))
    assert sorted(itertools.chain(*made)) == list(range(len(lengths)))
    for batch in made:
        assert len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= tokens
        assert len({Decoding().limit(lengths[i]) for i in batch}) == 1


def test_a_batch_that_outgrows_the_memory_is_halved(monkeypatch):
    model = random_model(0)
    expected, step, room = search([model], SOURCES), model.step, 1

    def cramped(tokens, state):
        if len(tokens) > room:
            raise torch.OutOfMemoryError
        return step(tokens, state)

    monkeypatch.setattr(model, "step", cramped)
    assert [each.ids for each in search([model], SOURCES)] == [each.ids for each in expected]
    room = 0
    with pytest.raises(torch.OutOfMemoryError):
        search([model], SOURCES)
