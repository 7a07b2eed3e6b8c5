"""The recipe of Tars, "Low-resource Finno-Ugric Neural Machine Translation through Cross-lingual
Transfer Learning".

It is `Seq2SeqTrainer` with its defaults, a rate of 5e-5 and 8 batches of 12 sentences to an update,
scheduled over 40 passes. New letters get random rows. It is given bfloat16 where that is faster.
"""

import json
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from tolka.training.device import Device

SENTENCES, ACCUMULATION = 12, 8
Pair = tuple[list[int], list[int]]


@dataclass
class Clock(transformers.TrainerCallback):
    """Ends the training after `seconds` or `steps`, and notes the time and tokens of each step."""

    seconds: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        self.tokens = 0
        self.marks: list[tuple[float, int]] = []

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self.started = time.monotonic()

    def on_step_end(self, _: Any, state: Any, control: Any, **__: Any) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        spent = time.monotonic() - self.started
        self.marks.append((spent, self.tokens))
        control.should_training_stop = (
            state.global_step >= self.steps if self.steps else spent >= self.seconds
        )


def collate(pairs: Sequence[Pair], pad: int) -> dict[str, torch.Tensor]:
    """Pads to the longest sentence of the batch, as `DataCollatorForSeq2Seq` does."""

    def padded(rows: Sequence[list[int]], value: int) -> torch.Tensor:
        return pad_sequence([torch.tensor(row) for row in rows], True, value)

    sources, targets = zip(*pairs, strict=True)
    return {
        "input_ids": padded(sources, pad),
        "attention_mask": padded([[1] * len(source) for source in sources], 0),
        "labels": padded(targets, -100),
    }


def train(model: Any, pairs: Sequence[Pair], device: Device, clock: Clock) -> None:
    class Counting(transformers.Seq2SeqTrainer):
        def training_step(self, model: Any, inputs: Any, *rest: Any, **named: Any) -> Any:
            clock.tokens += int((inputs["labels"] >= 0).sum())
            return super().training_step(model, inputs, *rest, **named)

    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.Seq2SeqTrainingArguments(
            folder,
            learning_rate=5e-5,
            per_device_train_batch_size=SENTENCES,
            gradient_accumulation_steps=ACCUMULATION,
            num_train_epochs=40,
            use_cpu=device.kind == "cpu",
            bf16=device.precision == "bfloat16",
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
            remove_unused_columns=False,
            dataloader_pin_memory=device.kind == "cuda",
        )
        trainer = Counting(
            model,
            arguments,
            data_collator=lambda batch: collate(batch, model.config.pad_token_id),
            train_dataset=list(pairs),
            callbacks=[clock],
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()


def with_letters(name: str, texts: Sequence[str]) -> tuple[Any, Any]:
    """A T5 and its tokenizer, with a random row for each letter of `texts` that it lacks.

    The letters join the unigram model. `add_tokens` would put a space after each, and a loss on
    text that does not decode back could not be compared.
    """
    from tokenizers import Tokenizer

    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    loaded = transformers.AutoTokenizer.from_pretrained(name)
    stored = json.loads(loaded.backend_tokenizer.to_str())
    pieces = stored["model"]["vocab"]
    letters = set(loaded.backend_tokenizer.normalizer.normalize_str("".join({*"".join(texts)})))
    new = sorted(letters - {piece for piece, _ in pieces} - {" "})
    lowest = min(score for _, score in pieces)
    known = len(pieces)
    pieces += [[letter, lowest] for letter in new]
    model.resize_token_embeddings(known)
    model.resize_token_embeddings(len(pieces), mean_resizing=False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(stored))
    )
    return model, tokenizer


@torch.inference_mode()
def total_loss(model: Any, pairs: Sequence[Pair]) -> float:
    """-log p of all the targets, in nats, by `transformers` in float32."""
    model, total = model.float().eval(), 0.0
    pairs = sorted(pairs, key=lambda pair: len(pair[1]))
    for start in range(0, len(pairs), 16):
        batch = collate(pairs[start : start + 16], model.config.pad_token_id)
        with torch.autocast(model.device.type, enabled=False):
            loss = model(**{key: value.to(model.device) for key, value in batch.items()}).loss
        total += loss.item() * int((batch["labels"] >= 0).sum())
    return total
