"""Version 2 of TartuNLP's translation API."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from tolka.errors import InputError
from tolka.server.access import Keys
from tolka.server.batching import Order
from tolka.server.fields import JSON, Code, Shape, documented
from tolka.server.languages import three_letters
from tolka.server.refusals import TartuNLPFailure, failures
from tolka.server.remarks import Remarks, like_request, remarks
from tolka.server.service import Service

DOMAIN = "general"


class DomainRequest(Shape):
    text: str | list[str]
    src: Code
    tgt: Code
    domain: str = DOMAIN
    """A server has one domain."""


class DomainAnswer(Remarks):
    result: str | list[str]


class Domain(Shape):
    name: str
    code: str
    languages: list[str]
    """Pairs of three-letter codes, as in `ger-hsb`."""


class Configuration(Shape):
    xml_support: bool
    domains: list[Domain]


def routes(service: Service, keys: Keys) -> APIRouter:
    router = APIRouter(tags=["TartuNLP"], responses=failures(TartuNLPFailure))

    @router.get("/v2/", include_in_schema=False)
    @router.get("/v2")
    async def configuration(request: Request) -> Configuration:
        """The directions. CAT tools also test their key with it."""
        await keys.admit(request)
        pairs = ["-".join(map(_code, pair)) for pair in service.switchboard.directions]
        domain = Domain(name="General", code=DOMAIN, languages=pairs)
        return Configuration(xml_support=True, domains=[domain])

    @router.post("/v2/", include_in_schema=False)
    @router.post("/v2", response_model=DomainAnswer, openapi_extra=documented(DomainRequest, JSON))
    async def translate_domain(request: Request) -> Response:
        """Translates a text or a list of texts."""
        asked = DomainRequest.read(await keys.admit(request))
        if asked.domain != DOMAIN:
            raise InputError(f"Domain {asked.domain[:50]!r} not available. Use {DOMAIN!r}.")
        order = Order(*service.switchboard.choose(asked.src, asked.tgt))
        listed = isinstance(asked.text, list)
        texts = asked.text if isinstance(asked.text, list) else [asked.text]
        found = await service.texts(texts, order)
        result = like_request([each.text for each in found], listed)
        return JSONResponse({"result": result} | remarks(found, listed))

    return router


def _code(language: str) -> str:
    """This API has ISO 639-3 codes, but for German."""
    return "ger" if language == "de" else three_letters(language)
