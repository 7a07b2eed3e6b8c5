"""Tolka's own routes: all that is known about each sentence, for the web page and for tools."""

from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import Field

from tolka.documents.formats import SUFFIXES
from tolka.languages.codes import language_name
from tolka.server.access import Keys
from tolka.server.batching import Order
from tolka.server.fields import JSON, Code, Shape, documented
from tolka.server.languages import own_name
from tolka.server.refusals import LibreTranslateFailure, failures
from tolka.server.service import Service
from tolka.translation.results import MAX_ALTERNATIVES, Doubt, Translation

MAX_MATCHES = 10


class SentencesRequest(Shape):
    texts: list[str]
    source: Code
    target: Code
    alternatives: Annotated[int, Field(ge=0, le=MAX_ALTERNATIVES)] = 0
    matches: Annotated[int, Field(ge=0, le=MAX_MATCHES)] = 0
    """How many similar sentences to give from the translation memory, at most."""


class Alternative(Shape):
    text: str
    score: float | None
    """The mean log-probability of a token. It is given when alternatives are asked for."""
    doubts: list[str]


class Match(Shape):
    source: str
    target: str
    similarity: float
    """At 1, the memory's translation was used."""


class Sentence(Alternative):
    source: str
    alternatives: list[Alternative]
    matches: list[Match]
    pivot: str | None


class SentencesAnswer(Shape):
    texts: list[list[Sentence]]
    """Each text's sentences. They join to the text, and their translations to its translation."""


def routes(service: Service, keys: Keys, feedback: bool) -> APIRouter:
    router = APIRouter(tags=["Tolka"], responses=failures(LibreTranslateFailure))
    switchboard, languages = service.switchboard, service.languages

    @router.post(
        "/sentences",
        response_model=SentencesAnswer,
        openapi_extra=documented(SentencesRequest, JSON),
    )
    async def translate_sentences(request: Request) -> Response:
        """Translates texts, with each sentence's doubts, scored alternatives and memory matches."""
        asked = SentencesRequest.read(await keys.admit(request))
        pair = switchboard.choose(asked.source, asked.target)
        found = await service.sentences(
            asked.texts, Order(*pair, asked.alternatives, asked.matches)
        )
        texts = [[_sentence(*each) for each in text] for text in found]
        return JSONResponse({"texts": texts})

    @router.get("/about")
    async def about() -> dict[str, Any]:
        """The languages, limits and features of this server, and what each doubt means."""
        return {
            "languages": {
                code: {
                    "name": language_name(code),
                    "own_name": own_name(code),
                    "letters": languages.special_letters(code),
                    "targets": {each: switchboard.pivots.get((code, each)) for each in targets},
                }
                for code, targets in languages.targets.items()
            },
            "doubts": {doubt.code: f"The translation {doubt.value}." for doubt in Doubt},
            "suffixes": SUFFIXES,
            "characters": service.limits.characters,
            "megabytes": service.limits.megabytes,
            "feedback": feedback,
            "keys": bool(keys),
        }

    @router.get("/health")
    async def health() -> dict[str, str]:
        """Answers once every model has translated a sentence, also when the queue is full."""
        return {"status": "ok"}

    @router.get("/metrics", response_class=Response)
    async def metrics(request: Request) -> Response:
        """Counts and timings in Prometheus's text format."""
        await keys.admit(request)
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router


def _sentence(source: str, found: Translation) -> dict[str, Any]:
    others = [other.to_dict() for other in found.alternatives]
    return found.to_dict() | {"source": source, "alternatives": others}
