"""How `build` and `run` end."""

import contextlib
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tolka.pipeline.outputs import Result

_METRICS = ("BLEU", "chrF", "chrF++")


@contextlib.contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("\nStopped. Give the same command again to go on from here.", file=sys.stderr)
        raise


def _step(step: Mapping[str, Any]) -> str:
    from tolka.pipeline.durations import format_duration

    took = f" ({format_duration(step['seconds'])})" if step["seconds"] else ""
    scores = (
        f"; dev chrF {pair} {chrf:.2f}"
        + (f" ({step['gain'][pair]:+.2f})" if pair in step["gain"] else "")
        for pair, chrf in step["dev"].items()
    )
    return f"{step['name']}{took}: {step['note']}{''.join(scores)}"


def show(result: "Result") -> None:
    """The test scores, or with no test set the dev scores, beside those of copying the source."""
    for step in result.scores.get("steps", ()):
        print(_step(step))
    models = [result.scores, *result.scores.get("other_models", ())]
    rows = [["set", "direction", "lines", *_METRICS, "copy BLEU", "copy chrF"]]
    for model in models:
        for each in model["test"] or model["dev"]:
            scores = [each["scores"][name] for name in _METRICS] + [
                each["copy"][n] for n in _METRICS[:2]
            ]
            name = f"{model['model']}: {each['name']}" if models[1:] else each["name"]
            direction = f"{each['source']}-{each['target']}"
            rows.append(
                [name, direction, str(each["lines"]), *(f"{s['score']:.2f}" for s in scores)]
            )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows if rows[1:] else ():
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    for each in (*result.scores["test"], *result.scores["dev"]):
        if "before" in each:
            print(f"{each['name']} {each['source']}-{each['target']}: {each['notes'][-1]}")
    print(f"Model: {result.model}\nReport: {result.report}")
