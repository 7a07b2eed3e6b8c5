"""The languages that a document says it is in."""

from tolka.corpus.readers.labels import Wanted
from tolka.documents.job import Job
from tolka.errors import InputError


class Labels:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._source, self._target = Wanted([job.source]), Wanted([job.target])

    def is_source(self, label: str) -> bool:
        return self._source.language(label) == self._source.codes[0]

    def mismatch(self, source: str, target: str) -> InputError | None:
        """The error if a bilingual file is for other languages. No label fits any language."""
        sides = ("from", source, self._source), ("into", target, self._target)
        for word, label, wanted in sides:
            if wanted.language(label) not in (None, *wanted.codes):
                return InputError(
                    f"{self._job.name} is for translating {word} {label}, but this translation is "
                    f"{word} {wanted.typed[0]}. Choose other languages, or mend the file's."
                )
        return None
