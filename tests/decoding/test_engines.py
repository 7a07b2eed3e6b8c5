import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, product

import ctranslate2
import pytest
import torch
from safetensors.torch import save_file

from tolka.bundle.folder import Bundle
from tolka.decoding import engines, shortlist
from tolka.decoding.engines import EnsembleEngine, FastEngine
from tolka.decoding.search import search
from tolka.decoding.settings import Decoding
from tolka.errors import InputError
from tolka.languages.normalise import Normaliser
from tolka.languages.orthography import orthography
from tolka.models.architecture import Architecture
from tolka.models.export import export
from tolka.models.transformer import Transformer
from tolka.pipeline.packaging import check_engine, package
from tolka.subwords.learning import VocabularySettings, learn_vocabulary
from tolka.subwords.lexicon import Lexicon
from tolka.subwords.vocabulary import EOS, Vocabulary

TEXTS = ["ein Haus", "zwei kleine Häuser am See", "ja"]


@pytest.fixture(scope="module")
def vocabulary():
    return learn_vocabulary({"de": TEXTS}, VocabularySettings("characters"), ["de", "hsb"], ["bt"])


@pytest.fixture(scope="module")
def sources(vocabulary):
    return [vocabulary.frame_source(ids, "hsb") for ids in vocabulary.encode(TEXTS, "de")]


def packaged(vocabulary, folder, targets=("hsb",), **options):
    torch.manual_seed(1)
    model = Transformer(Architecture(32, 2, 2, 2, 48, **options), len(vocabulary)).eval()
    for weight in model.parameters():
        torch.nn.init.normal_(weight, mean=float(weight.dim() == 1), std=0.25)
    model.embedding.data[EOS] *= 2  # So that some translations end.
    save_file(model.state_dict(), folder / "weights")
    normalisers = {"de": Normaliser.of(orthography("de"))}
    arguments = model.architecture, vocabulary, [("de", code) for code in targets], normalisers, []
    return model, package(folder / "weights", *arguments, folder / "model")


@pytest.mark.parametrize("activation", ["relu", "swiglu"])
@pytest.mark.parametrize("positions", ["rotary", "shaw", "sinusoidal"])
def test_ctranslate2_and_pytorch_translate_alike(
    vocabulary, sources, tmp_path, positions, activation
):
    model, bundle = packaged(vocabulary, tmp_path, positions=positions, activation=activation)
    engine = FastEngine(bundle)
    for decoding in Decoding(1), Decoding(4), Decoding(3, 0.5, no_repeat_ngram=2):
        expected = search([model], sources, decoding, vocabulary.unwritable)
        for found, wanted in zip(engine.translate(sources, decoding), expected, strict=True):
            assert (found.ids, found.finished) == (wanted.ids, wanted.finished)
            assert found.score == pytest.approx(wanted.score, abs=1e-4)


def test_a_greedy_search_without_scores_keeps_the_bans_and_each_limit(
    vocabulary, sources, tmp_path
):
    model, bundle = packaged(vocabulary, tmp_path)
    free, expected = (search([model], sources, Decoding(1), b) for b in ((), vocabulary.unwritable))
    assert [each.ids for each in free] != [each.ids for each in expected]
    found = FastEngine(bundle).translate(sources, Decoding(1), scores=False)
    assert [(h.ids, h.finished) for h in found] == [(h.ids, h.finished) for h in expected]


def test_ctranslate2s_own_limits_cut_neither_a_source_nor_a_translation(vocabulary, tmp_path):
    """They are 1,024 tokens and 256."""
    engine = FastEngine(packaged(vocabulary, tmp_path)[1])
    start, ends = vocabulary.encode(["a" * 1024], "de")[0], vocabulary.encode(TEXTS, "de")
    long = [vocabulary.frame_source(start + end * 20, "hsb") for end in ends]
    short = Decoding(1, length_ratio=0.001)
    assert len({engine.translate([source], short)[0].score for source in long}) == len(long)
    assert len({engine.score([source], ends[:1])[0][0] for source in long}) == len(long)
    [found] = engine.translate([vocabulary.frame_source(start[:150], "hsb")], Decoding(1))
    assert len(found.ids) > 256


def test_an_ensemble_of_twins_is_the_single_model(vocabulary, sources, tmp_path):
    _, bundle = packaged(vocabulary, tmp_path)
    single, twins = FastEngine(bundle), EnsembleEngine([bundle, bundle])
    found = [[h.ids for h in engine.translate(sources, Decoding())] for engine in (single, twins)]
    assert found[0] == found[1]


def test_int8_does_not_overflow_where_every_weight_is_the_largest(vocabulary, sources, tmp_path):
    """Such weights lose nothing to rounding, and overflow most on a processor without VNNI."""
    model, bundle = packaged(vocabulary, tmp_path)
    for weight in model.parameters():
        if weight.dim() == 2:
            weight.data.sign_().mul_(0.1)
    scores = []
    for compute_type in "float32", "int8":
        export(model, vocabulary, bundle.engine, int8=compute_type == "int8")
        engine = FastEngine(replace(bundle, compute_type=compute_type))
        scores.append([*chain(*engine.score(sources, vocabulary.encode(TEXTS, "de")))])
    assert scores[1] == pytest.approx(scores[0], abs=0.05)
    assert scores[1] != scores[0]


def test_a_model_counts_as_large_by_its_weights_in_any_precision(vocabulary, tmp_path, monkeypatch):
    _, bundle = packaged(vocabulary, tmp_path)
    model = Transformer(Architecture(256, 2, 2, 4, 512), len(vocabulary))
    for weight in model.parameters():  # Matrices that start at zero would be stored once.
        torch.nn.init.normal_(weight)
    size = 4 * sum(weight.numel() for weight in model.parameters())
    for compute_type in "float32", "int8":
        export(model, vocabulary, bundle.engine, int8=compute_type == "int8")
        engine = FastEngine(replace(bundle, compute_type=compute_type))
        for limit, batches in (0.9, 2), (1.1, 1):
            monkeypatch.setattr(engines, "_SMALL_MODEL", limit * size)
            assert engine._cpu_batch == batches * engines.CPU_BATCH


def test_the_check_notices_an_engine_that_is_not_the_model(vocabulary, sources, tmp_path):
    model, bundle = packaged(vocabulary, tmp_path)
    model.encoder.gain.data *= 1.5
    with pytest.raises(RuntimeError, match="not the trained model"):
        check_engine(bundle, model, sources)


def test_labels_tags_and_control_characters_are_unwritable_but_text_is_not(vocabulary):
    banned = {vocabulary.tokens[token] for token in vocabulary.unwritable}
    assert banned >= {"<pad>", "<unk>", "<s>", "<to:de>", "<to:hsb>", "<tag:bt>", "<0x0A>"}
    printable = "".join(map(chr, range(32, 127))) + "äŊ😀"
    assert not {EOS, *vocabulary.encode([printable], "de")[0]} & set(vocabulary.unwritable)


def test_a_gpu_is_tried_only_for_a_large_job_and_dropped_if_it_fails(
    vocabulary, sources, tmp_path, monkeypatch
):
    engine = FastEngine(packaged(vocabulary, tmp_path)[1])
    calls = []

    class WithoutCublas:
        def __init__(self, *arguments, **options):
            calls.append("load")

        def translate_batch(self, *arguments, **options):
            raise RuntimeError("Library libcublas.so.12 is not found")

    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "Translator", WithoutCublas)
    expected = engine.translate(sources, Decoding())
    assert not calls
    monkeypatch.setattr(engines, "GPU_WORK", 0)
    assert [engine.translate(sources, Decoding()) for _ in range(2)] == [expected, expected]
    assert calls == ["load"]


@pytest.fixture(scope="module")
def bundle(vocabulary, tmp_path_factory):
    return packaged(vocabulary, tmp_path_factory.mktemp("run"))[1]


@pytest.fixture(scope="module")
def both(bundle):
    return FastEngine(bundle), EnsembleEngine([bundle, bundle])


def test_both_engines_score_and_go_on_from_a_prefix_alike(both, vocabulary, sources):
    targets = vocabulary.encode(["ja", "ein See", "Haus"], "hsb")
    for fast, slow in zip(*(engine.score(sources, targets) for engine in both), strict=True):
        assert fast == pytest.approx(slow, abs=1e-4)
    prefix = [vocabulary.ids["<to:hsb>"], *targets[0]]
    for decoding in Decoding(1), Decoding(3, length_penalty=0):
        found = (engine.translate(sources, decoding, prefix) for engine in both)
        for fast, slow in zip(*found, strict=True):
            assert fast.ids == slow.ids
            assert fast.score == pytest.approx(slow.score, abs=1e-3)


@pytest.mark.parametrize("beam", [1, 3])
def test_sources_with_other_limits_share_a_batch_unharmed(both, vocabulary, beam):
    texts = [TEXTS[1][:length] for length in range(1, 26, 2)]
    sources = [vocabulary.frame_source(ids, "hsb") for ids in vocabulary.encode(texts, "de")]
    decoding = Decoding(beam, length_ratio=0.3)
    alone = [both[0].translate([source], decoding)[0] for source in sources]
    assert not all(hypothesis.finished for hypothesis in alone)
    assert [h.ids for h in both[0].translate(sources, decoding)] == [h.ids for h in alone]


@pytest.mark.parametrize("topk", [3, 0])
@pytest.mark.parametrize("which", [0, 1], ids=["CTranslate2", "PyTorch"])
def test_tokens_are_drawn_from_the_tempered_distribution(
    both, vocabulary, sources, which, topk, monkeypatch
):
    monkeypatch.setattr(engines, "CPU_BATCH", 20_000)

    class OneToken(Decoding):
        def limit(self, source_length):
            return 1

    allowed = sorted(set(range(len(vocabulary))) - {EOS, *vocabulary.unwritable})
    rows = both[0].score([sources[2]] * len(allowed), [[token] for token in allowed])
    top, places = torch.tensor([row[0] for row in rows]).topk(topk or len(allowed))
    expected = torch.zeros(len(vocabulary))
    expected[torch.tensor(allowed)[places]] = (top / 0.7).softmax(0)
    found = both[which].translate(
        [sources[2]] * 3000, OneToken(sampling_topk=topk, temperature=0.7)
    )
    shares = torch.tensor([h.ids[0] for h in found]).bincount(minlength=len(vocabulary)) / 3000
    assert (shares - expected).abs().max() < 0.035
    assert not shares[expected == 0].any()


def test_a_seed_draws_the_same_text_again_and_on_any_cores(bundle, both, sources, monkeypatch):
    monkeypatch.setattr(engines, "CPU_BATCH", 30)
    monkeypatch.setattr(engines, "allowed_cores", lambda: 3)

    def drawn(engine, seed):
        return [
            h.ids
            for h in engine.translate(
                sources * 5, Decoding(length_ratio=0.2, sampling_topk=0, seed=seed)
            )
        ]

    for engine in both:
        assert drawn(engine, 1) == drawn(engine, 1) != drawn(engine, 2)
    assert drawn(FastEngine(bundle), 1) == drawn(both[0], 1)
    assert len(set(map(tuple, drawn(both[0], 1)))) > len(sources)


def test_a_search_is_cut_for_all_cores_only_while_it_is_alone(bundle, sources, monkeypatch):
    monkeypatch.setattr(engines, "allowed_cores", lambda: 2)
    engine, sizes = FastEngine(bundle), []
    busy, released = threading.Event(), threading.Event()

    def batch(sources, *arguments):
        if len(sources) == 1:
            busy.set()
            assert released.wait(30)
        sizes.append(len(arguments[-1]))
        return dict.fromkeys(arguments[-1])

    monkeypatch.setattr(engine, "_batch", batch)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(engine.translate, sources[:1], Decoding())
        assert busy.wait(30)
        engine.translate(sources[:1] * 6, Decoding())
        released.set()
    engine.translate(sources[:1] * 6, Decoding())
    assert sizes == [6, 1, 3, 3]


def test_a_gpu_that_is_short_of_memory_gets_smaller_batches_and_no_trial_of_int8(
    bundle, sources, monkeypatch
):
    engine, trial = FastEngine(bundle), FastEngine(bundle, cpu_only=True)
    expected, done = engine.translate(sources[:1], Decoding(1)), []
    real = ctranslate2.Translator(str(bundle.engine), compute_type="float32")

    class Small:
        def __init__(self, *arguments, **options):
            pass

        def translate_batch(self, batch, *arguments, **options):
            if len(batch) > 100:
                raise RuntimeError("CUDA failed with error out of memory")
            done.extend(batch)
            return real.translate_batch(batch, *arguments, **options)

    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "Translator", Small)
    monkeypatch.setattr(engines, "GPU_WORK", 0)
    assert trial.translate(sources[:1], Decoding(1)) == expected
    assert not done
    found = engine.translate(sources[:1] * 150, Decoding(1))
    assert [each.ids for each in found] == [expected[0].ids] * 150
    assert len(done) >= 150


WRITTEN = {"hsb": ["dom steji při jězorje"], "cs": ["dům stojí u jezera"]}


@pytest.fixture(scope="module")
def multilingual(tmp_path_factory):
    """A model with random weights, most of whose table is German."""
    words = ["".join(letters) for letters in product("bgkw", "aeiou", "lmnrs", "tzf")]
    pieces = [f" {word}" for word in words + " ".join(WRITTEN["hsb"] + WRITTEN["cs"]).split()]
    lexicon = Lexicon.from_counts(dict.fromkeys([*pieces, *"".join(pieces)], 1))
    vocabulary = Vocabulary.of(lexicon, ["de", *WRITTEN])
    rows = vocabulary.encode([" ".join(words[n : 2 * n]) for n in range(1, 7)], "de")
    dev = {code: [vocabulary.frame_source(ids, code) for ids in rows] for code in WRITTEN}
    return *packaged(vocabulary, tmp_path_factory.mktemp("run"), WRITTEN), dev


def test_a_shortlist_has_its_own_words_and_spells_any_name(multilingual):
    vocabulary = multilingual[1].vocabulary
    allowed = shortlist.tokens_of(WRITTEN["hsb"], "hsb", vocabulary)
    assert allowed.issuperset(vocabulary.encode(["dom při Ŋuorra O'Brien 李"], "hsb")[0])
    assert allowed.isdisjoint(vocabulary.ids[token] for token in ("▁dům", "▁balt", "<to:cs>"))


def test_a_model_that_strays_from_its_shortlists_gets_none(multilingual):
    _, bundle, dev = multilingual
    ample = {code: rows * 20 for code, rows in dev.items()}
    shortlist.add_shortlists(bundle, FastEngine(bundle), WRITTEN, ample)
    assert not (bundle.engine / shortlist.FILE_NAME).exists()


def test_a_model_that_is_copied_over_another_ignores_that_ones_shortlist(multilingual, tmp_path):
    _, original, dev = multilingual
    bundle = Bundle.open(shutil.copytree(original.folder, tmp_path / "copy"))
    stale = "".join(f"<to:{code}>\t▁dom ▁chěža\n" for code in WRITTEN)
    (bundle.engine / shortlist.FILE_NAME).write_bytes(stale.encode())
    decoding = Decoding(1, length_ratio=0.2)
    found, free = (FastEngine(each).translate(dev["hsb"], decoding) for each in (bundle, original))
    assert found == free


def test_a_shortlist_bans_all_other_tokens_of_each_language_in_turn(
    multilingual, tmp_path, monkeypatch
):
    model, original, dev = multilingual
    bundle = Bundle.open(shutil.copytree(original.folder, tmp_path / "copy"))
    monkeypatch.setattr(shortlist, "_ONE_IN", 0)
    shortlist.add_shortlists(bundle, FastEngine(bundle), WRITTEN, dev)
    engine, free, vocabulary = FastEngine(bundle), FastEngine(original), bundle.vocabulary
    decoding = Decoding(2, length_ratio=0.2)
    for code in "hsb", "cs", "hsb":
        allowed = {EOS, *shortlist.tokens_of(WRITTEN[code], code, vocabulary)}
        expected = search([model], dev[code], decoding, [*set(range(len(vocabulary))) - allowed])
        found = engine.translate(dev[code], decoding)
        assert [h.ids for h in found] == [h.ids for h in expected]
        assert [h.score for h in found] == pytest.approx([h.score for h in expected], abs=1e-4)
    [drawn] = engine.translate(dev["hsb"][:1], Decoding(sampling_topk=len(vocabulary)))
    assert allowed.issuperset(drawn.ids)
    # Scoring and forced tokens see the whole table.
    [german] = vocabulary.encode(["balt"], "de")
    assert engine.score(dev["cs"][:1], [german]) == free.score(dev["cs"][:1], [german])
    engine.translate(dev["cs"], decoding)
    forced = (each.translate(dev["cs"], decoding, german) for each in (engine, free))
    assert next(forced) == next(forced)

    path = bundle.engine / shortlist.FILE_NAME
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"vmap\.txt is missing or damaged"):
        FastEngine(bundle)
