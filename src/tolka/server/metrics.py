"""What the server has done, for Prometheus. No label holds anything that a client wrote."""

from collections.abc import Mapping, Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from tolka.translation.results import Doubt


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.in_flight = Gauge(
            "tolka_requests_in_flight", "Requests being answered.", registry=registry
        )
        self._seconds = Histogram(
            "tolka_request_duration_seconds",
            "Time from a request's head to its answer.",
            ["route", "status"],
            buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300),
            registry=registry,
        )
        self._batches = Histogram(
            "tolka_batch_texts",
            "Texts translated together.",
            buckets=(1, 2, 4, 8, 16, 32, 64, 128),
            registry=registry,
        )
        self._characters = Counter(
            "tolka_characters", "Characters translated.", ["source", "target"], registry=registry
        )
        self._doubts = Counter(
            "tolka_doubts", "Texts flagged as doubtful.", ["doubt"], registry=registry
        )

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._seconds.labels(route, status).observe(seconds)

    def count_batch(
        self, source: str, target: str, texts: Sequence[str], doubts: Mapping[Doubt, int]
    ) -> None:
        self._batches.observe(len(texts))
        self._characters.labels(source, target).inc(sum(map(len, texts)))
        for doubt, count in doubts.items():
            self._doubts.labels(doubt.code).inc(count)
