"""The routes, the page and the gate, as one ASGI application."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from tolka import __version__
from tolka.corpus.limits import TooLargeError
from tolka.errors import InputError
from tolka.server import apertium, libretranslate, native, tartunlp
from tolka.server.access import Keys, Sites
from tolka.server.feedback import Feedback
from tolka.server.gate import Gate
from tolka.server.refusals import Dialect, RefusalError, refusal
from tolka.server.service import Service

PAGE = Path(__file__).parent / "page"


def create_app(service: Service, keys: Keys, sites: Sites, feedback: Feedback | None) -> ASGIApp:
    # FastAPI's own pages for the API would load their scripts from another site.
    app = FastAPI(title="Tolka", version=__version__, docs=None)
    app.include_router(libretranslate.routes(service, keys, feedback))
    app.include_router(tartunlp.routes(service, keys))
    app.include_router(apertium.routes(service, keys))
    app.include_router(native.routes(service, keys, feedback is not None))
    app.mount("/page", StaticFiles(directory=PAGE))
    for kind in RefusalError, InputError, ValidationError, HTTPException:
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Gate, service.limits, sites, service.metrics)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> Response:
        return FileResponse(PAGE / "index.html")

    if not sites.origins:
        return app
    return CORSMiddleware(app, sites.origins, allow_methods=["GET", "POST"], allow_headers=["*"])


async def _refuse(request: Request, error: Exception) -> Response:
    match error:
        case ValidationError():
            return _invalid(request, error)
        case HTTPException():
            return refusal(request.scope, error.status_code, error.detail, error.headers)
        case RefusalError():
            return refusal(request.scope, error.status, str(error))
    return refusal(request.scope, 413 if isinstance(error, TooLargeError) else 400, str(error))


def _invalid(request: Request, error: ValidationError) -> Response:
    """Names the first wrong field. A list may have a fault for each of its items."""
    first = error.errors()[0]
    name, dialect = first["loc"][0], Dialect.of(request.scope)
    if dialect is Dialect.TARTUNLP:
        fault = {"loc": ["body", name], "msg": first["msg"], "type": first["type"]}
        return JSONResponse({"detail": [fault]}, 422)
    if first["type"] != "missing" and first["input"] not in ("", [], None):
        message = f"Invalid request: {name} parameter: {first['msg']}"
    elif dialect is Dialect.APERTIUM:
        message = f"Missing argument {name}"
    else:
        message = f"Invalid request: missing {name} parameter"
    return refusal(request.scope, 400, message)
