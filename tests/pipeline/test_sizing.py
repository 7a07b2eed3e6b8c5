from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from tolka.pipeline.sizing import Workload, choose_methods, size_model, vocabulary_size
from tolka.training.device import Device

LAPTOP = Device("cpu", "laptop", "float32", 2, 160)
SERVER = Device("cpu", "server", "bfloat16", 2, 1000)
GPU = Device("cuda", "gpu", "bfloat16", 16, 700_000)
DEVICES = st.sampled_from([LAPTOP, SERVER, replace(SERVER, threads=64, gflops=32_000), GPU])
WORKLOADS = st.integers(10, 10**9).map(lambda characters: Workload(characters, characters))
SECONDS = st.floats(0.1, 500_000)


def plan(workload, device, seconds, architecture=None, training=None):
    size = vocabulary_size(workload, device, seconds)
    return size_model(workload, size, device, seconds, architecture or {}, training or {})


@given(WORKLOADS, DEVICES, SECONDS)
def test_any_request_gets_a_usable_plan(workload, device, seconds):
    _, training = plan(workload, device, seconds)
    assert 0 <= training.warmup_steps < training.steps
    assert 0 <= training.dropout <= 0.3
    assert training.validations >= 1
    assert min(training.learning_rate, training.embedding_learning_rate) > 0
    methods = choose_methods(workload, device, seconds)
    assert methods.reverse + methods.taboo < 1


@given(WORKLOADS, DEVICES, SECONDS)
def test_more_time_never_gives_a_smaller_model(workload, device, seconds):
    short, long = (plan(workload, device, each)[0] for each in (seconds, 10 * seconds))
    assert short.parameters(0) <= long.parameters(0)


def test_noise_is_for_when_data_is_the_limit():
    large, small, tiny = (Workload(70 * pairs, 70 * pairs) for pairs in (60_000, 10_000, 2000))
    assert choose_methods(large, SERVER, 300).sampling is None
    assert plan(large, SERVER, 300)[1].dropout < 0.03
    assert not plan(large, SERVER, 300)[1].recombining
    assert plan(small, SERVER, 300)[1].recombining
    assert choose_methods(small, SERVER, 300).sampling == 0.5
    assert not choose_methods(small, SERVER, 300).taboo
    assert choose_methods(tiny, SERVER, 300).taboo
    assert choose_methods(large, GPU, 300).sampling == 0.5


def test_a_gpus_short_run_is_not_spent_on_linking_words():
    large = Workload(90 * 60_000, 90 * 60_000, sampling=0.5)
    _, short = plan(large, GPU, 60)
    assert large.passes(short.steps * short.batch_tokens) > 20
    assert not short.recombining
    assert plan(large, GPU, 120)[1].recombining
    assert plan(large, GPU, 60, training={"steps": short.steps})[1].recombining


@given(st.integers(1000, 60_000), st.floats(900, 30_000))
def test_a_long_build_does_not_learn_its_corpus_by_heart(pairs, seconds):
    """A larger model goes through the corpus less often, which must not switch the noise off."""
    workload = Workload(70 * pairs, 70 * pairs)
    workload = replace(workload, sampling=choose_methods(workload, SERVER, seconds).sampling)
    assert workload.sampling
    assert plan(workload, SERVER, seconds)[1].recombining


def test_the_plan_is_fitted_around_the_users_settings():
    workload = Workload(10**6, 10**6)
    shape, training = plan(workload, LAPTOP, 60, {"heads": 5}, {"dropout": 0.4, "steps": 77})
    assert (shape.heads, training.dropout, training.steps) == (5, 0.4, 77)
    wide, narrow = (plan(workload, LAPTOP, 600, {"width": width}) for width in (400, 48))
    assert (wide[0].width, narrow[0].width) == (400, 48)
    assert wide[1].steps < narrow[1].steps
