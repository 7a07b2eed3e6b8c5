import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolka.errors import InputError
from tolka.models.pretrained.shape import Shape
from tolka.pipeline.pretrained_sizing import Subject, memory_needed, size_tuning, step_seconds
from tolka.training.device import Device

CPU = Device("cpu", "CPU", "bfloat16", 2, 950)
GPU = Device("cuda", "GPU", "bfloat16", 8, 100_000)
M2M100 = Subject("M2M-100", Shape(False, 1024, 1024, 4096, False, 12, 12, 1), 64_000, 2e6)
MADLAD = Subject("MADLAD", Shape(True, 1024, 2048, 8192, True, 32, 32, 2), 64_000, 2e6)


@pytest.mark.parametrize(
    ("subject", "device", "gigabytes", "method"),
    [
        (M2M100, CPU, 32, "full"),
        (M2M100, CPU, 8, "lora"),
        (M2M100, GPU, 16, "full"),
        (MADLAD, GPU, 80, "full"),
        (MADLAD, GPU, 24, "lora"),
        (MADLAD, GPU, 11, "qlora"),
    ],
)
def test_the_best_method_that_fits_is_chosen(subject, device, gigabytes, method):
    assert size_tuning(subject, device, gigabytes * 1e9, 3600, {}, {})[0].method == method


@given(st.sampled_from([M2M100, MADLAD]), st.floats(11e9, 200e9), st.floats(60, 1e6))
def test_a_plan_keeps_to_the_memory_and_the_time(subject, memory, seconds):
    tuning, training = size_tuning(subject, GPU, memory, seconds, {}, {})
    assert memory_needed(subject, tuning, training.micro_batch_tokens, GPU) < memory
    step = step_seconds(subject, tuning, training.batch_tokens, GPU)
    assert training.steps * step <= seconds + step


def test_a_model_that_cannot_fit_is_refused_unless_a_method_is_named(caplog):
    with pytest.raises(InputError, match=r"MADLAD takes about \d+\.\d GB with LoRA.* 8.0 GB free"):
        size_tuning(MADLAD, CPU, 8e9, 600, {}, {})
    tuning, _ = size_tuning(MADLAD, CPU, 8e9, 600, {"method": "lora"}, {})
    assert tuning.checkpointing
    assert "8.0 GB free" in caplog.text
    with pytest.raises(InputError, match="needs a CUDA GPU"):
        size_tuning(MADLAD, CPU, 80e9, 600, {"method": "qlora"}, {})


def test_a_learning_rate_from_a_paper_is_taken_as_it_stands():
    tuning, training = size_tuning(M2M100, GPU, 40e9, 3600, {}, {"learning_rate": 5e-5})
    assert tuning.relative_rate is None
    assert training.learning_rate == training.embedding_learning_rate == 5e-5
