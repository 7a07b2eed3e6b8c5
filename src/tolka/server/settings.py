"""What a server takes on."""

from dataclasses import dataclass

from tolka.settings import Count, Settings


@dataclass(frozen=True)
class Limits(Settings):
    """Past a size the answer is 413, and past a count 429."""

    characters: Count = 100_000
    """The most text in one request."""
    megabytes: Count = 50
    """The largest file."""
    queue: Count = 256
    """The most requests being answered at once."""

    @property
    def body(self) -> int:
        """Bytes of a request without a file. An escaped character takes up to twelve."""
        return 12 * self.characters + (1 << 16)

    @property
    def file(self) -> int:
        return self.megabytes << 20

    @property
    def document_characters(self) -> int:
        return 50 * self.characters

    @property
    def long_texts(self) -> int:
        """Long texts take only a part of the queue, so that short ones always find room."""
        return max(1, self.queue // 8)

    @property
    def documents(self) -> int:
        return max(1, self.queue // 32)
