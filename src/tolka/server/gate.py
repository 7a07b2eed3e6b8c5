"""What every request passes through: admission, the limits on its body, and the count."""

import asyncio
import logging
import time
import traceback
from collections import Counter

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tolka.server.access import Sites
from tolka.server.metrics import Metrics
from tolka.server.refusals import RefusalError, busy, refusal
from tolka.server.settings import Limits

logger = logging.getLogger(__name__)

# Monitoring must get through a full queue, and the page must load to say that it is full.
_UNCOUNTED = ("/health", "/metrics", "/", "/about")
# A body must keep up this pace, in bytes a second, after a start of this many seconds.
_SLOWEST, _PATIENCE = 10_000, 30
# Most requests are answered sooner than this, and need no watch on their connection.
_WATCH_AFTER = 0.25
# The status that proxies log when the client left first.
_CLIENT_LEFT = 499
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (
        b"content-security-policy",
        b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
]


class _ClientLeftError(Exception):
    pass


class Gate:
    def __init__(self, app: ASGIApp, limits: Limits, sites: Sites, metrics: Metrics) -> None:
        self._app, self._limits, self._sites, self._metrics = app, limits, sites, metrics
        self._open: Counter[str] = Counter()
        metrics.in_flight.set_function(lambda: self._open["requests"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), None

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            await self._admit(scope, receive, answer)
        except RefusalError as error:
            await refusal(scope, error.status, str(error))(scope, receive, answer)
        except _ClientLeftError:
            pass
        except Exception as error:
            # An exception's message may quote the user's text, so only its place is logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("A request failed with %s:\n%s", type(error).__name__, frames)
            if status is None:
                await refusal(scope, 500, "The server failed.")(scope, receive, answer)
        route = getattr(scope.get("route"), "path", "none")
        self._metrics.count_request(route, status or _CLIENT_LEFT, time.perf_counter() - started)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        self._sites.check(scope["method"], path, headers)
        limit, places = self._limits.body, {"requests": self._limits.queue}
        if path == "/translate_file":
            limit, places["documents"] = limit + self._limits.file, self._limits.documents
        elif path in _UNCOUNTED or path.startswith("/page/"):
            limit, places = 0, {}
        if int(headers.get("content-length", 0)) > limit:
            raise _too_large(limit)
        for kind, most in places.items():
            if self._open[kind] >= most:
                raise busy(kind)
        self._open.update(places.keys())
        try:
            await self._serve(scope, await _read(receive, limit), receive, send)
        finally:
            self._open.subtract(places.keys())

    async def _serve(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """Stops the work when its client has gone, as the web page's does at each new word."""
        loop, unread = asyncio.get_running_loop(), [{"type": "http.request", "body": body}]
        watchers: list[asyncio.Future[Message]] = []
        limit = asyncio.timeout(None)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        def abandon(_: object) -> None:
            if watchers:
                limit.reschedule(loop.time())

        def watch() -> None:
            watchers.append(asyncio.ensure_future(receive()))
            watchers[0].add_done_callback(abandon)

        timer = loop.call_later(_WATCH_AFTER, watch)
        try:
            async with limit:
                await self._app(scope, replay, send)
        except TimeoutError:
            if limit.expired():
                raise _ClientLeftError from None
            raise
        finally:
            timer.cancel()
            if watchers:
                watchers.pop().cancel()


async def _read(receive: Receive, limit: int) -> bytes:
    chunks, size, more = [], 0, True
    started = asyncio.get_running_loop().time()
    while more:
        try:
            async with asyncio.timeout_at(started + _PATIENCE + size / _SLOWEST):
                message = await receive()
        except TimeoutError:
            raise RefusalError(408, "The request came too slowly. Send it again.") from None
        if message["type"] == "http.disconnect":
            raise _ClientLeftError
        chunks.append(message.get("body", b""))
        size, more = size + len(chunks[-1]), message.get("more_body", False)
        if size > limit:
            raise _too_large(limit)
    return b"".join(chunks)


def _too_large(limit: int) -> RefusalError:
    return RefusalError(413, f"The request has more than {limit:,} bytes. Send less at a time.")
