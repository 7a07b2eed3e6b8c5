"""The order of work, with an engine that is held and released instead of timed."""

import asyncio
import logging
import threading

import httpx
import pytest

from tolka.server.access import Keys, Sites
from tolka.server.app import create_app
from tolka.server.batching import Lane, Order
from tolka.server.downloads import Downloads
from tolka.server.languages import Languages
from tolka.server.refusals import RefusalError
from tolka.server.service import Service
from tolka.server.settings import Limits
from tolka.translation.results import Translation

ORDER = Order("de", "hsb")
LONG = [f"slow {n}" for n in range(9_000)]


class Engine:
    """Writes capitals. A batch that starts with a slow text waits to be released."""

    def __init__(self):
        self.batches, self.pivots = [], {}
        self.busy, self.released = threading.Event(), threading.Event()

    def choose(self, source, target):
        return source, target

    def results(self, texts, *order, **options):
        self.batches.append(list(texts))
        if texts[0].startswith("slow"):
            self.busy.set()
            assert self.released.wait(30)
        if "poison" in texts:
            raise RuntimeError(f"Can't translate {texts}")
        return [Translation(text.upper()) for text in texts]

    async def held(self, work):
        task = asyncio.ensure_future(work)
        assert await asyncio.to_thread(self.busy.wait, 30)
        return task


@pytest.fixture
def engine():
    return Engine()


@pytest.fixture
def service(engine):
    return Service(engine, Languages([ORDER[:2]], []), Limits(queue=8))


def texts(found):
    return [each.text for each in found]


def test_what_arrives_meanwhile_shares_a_batch_by_direction(engine):
    async def main():
        lane = Lane(engine.results, width=1, smallest=500)
        first = await engine.held(lane.translate(["slow"], ORDER))
        asked = [(["a", "b"], ORDER), (["c"], Order("hsb", "de")), (["d"], ORDER)]
        rest = asyncio.gather(*(lane.translate(*each) for each in asked))
        engine.released.set()
        return [await first, *await rest]

    assert list(map(texts, asyncio.run(main()))) == [["SLOW"], ["A", "B"], ["C"], ["D"]]
    assert engine.batches == [["slow"], ["a", "b", "d"], ["c"]]


def test_long_requests_take_turns(engine):
    async def main():
        lane = Lane(engine.results, width=1, smallest=500)
        first = await engine.held(lane.translate(LONG, ORDER))
        second = asyncio.ensure_future(lane.translate(["second"], ORDER))
        engine.released.set()
        return await first, await second

    assert texts(asyncio.run(main())[0]) == [text.upper() for text in LONG]
    assert engine.batches[1][0] == "second"
    assert len(engine.batches) > 2


def test_a_failure_stays_with_its_request(engine):
    async def main():
        lane = Lane(engine.results, width=1, smallest=500)
        both = (lane.translate([text], ORDER) for text in ("poison", "fine"))
        return await asyncio.gather(*both, return_exceptions=True)

    failed, fine = asyncio.run(main())
    assert (type(failed), texts(fine), engine.batches[0]) == (
        RuntimeError,
        ["FINE"],
        ["poison", "fine"],
    )


def test_a_document_holds_up_no_short_request_and_stops_when_abandoned(engine, service):
    async def main():
        document = await engine.held(service.document("\n\n".join(LONG).encode(), "a.txt", ORDER))
        assert texts(await service.texts(["short"], ORDER)) == ["SHORT"]
        with pytest.raises(RefusalError, match="too many long texts"):
            await service.texts(LONG, ORDER)
        document.cancel()
        await asyncio.wait([document])
        await asyncio.sleep(0)
        engine.released.set()
        return await service.texts(["later"] * 200, ORDER)

    assert texts(asyncio.run(main())) == ["LATER"] * 200
    assert {batch[0] for batch in engine.batches} == {"slow 0", "short", "later"}


def test_work_stops_when_its_client_leaves(engine, service):
    async def main():
        body = "&".join(["source=de&target=hsb", *(f"q={text}" for text in LONG)]).encode()
        messages = [{"type": "http.disconnect"}, {"type": "http.request", "body": body}]

        async def receive():
            return messages.pop()

        async def send(message):
            pytest.fail("Nobody is there to be answered.")

        scope = {"type": "http", "method": "POST", "path": "/translate", "query_string": b""}
        app = create_app(service, Keys(), Sites([], True), None)
        await app(scope | {"headers": []}, receive, send)
        engine.released.set()
        await service.texts(["later"] * 200, ORDER)

    asyncio.run(main())
    assert {batch[0] for batch in engine.batches} - {"slow 0"} == {"later"}


def test_a_body_that_stalls_is_408_and_gives_up_its_place(engine, monkeypatch):
    async def stalling():
        yield b"{"
        await asyncio.Event().wait()

    async def main():
        service = Service(engine, Languages([ORDER[:2]], []), Limits(queue=1))
        transport = httpx.ASGITransport(create_app(service, Keys(), Sites([], True), None))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            with monkeypatch.context() as patch:
                patch.setattr("tolka.server.gate._PATIENCE", 0)
                stalled = await client.post("/v2", content=stalling())
            return stalled, await client.post("/v2", json={"text": "a", "src": "de", "tgt": "hsb"})

    stalled, later = asyncio.run(main())
    assert (stalled.status_code, "too slowly" in stalled.json()["detail"]) == (408, True)
    assert later.json() == {"result": "A"}


def test_a_crash_is_answered_and_logged_without_its_text(service, caplog, monkeypatch):
    async def main():
        transport = httpx.ASGITransport(create_app(service, Keys(), Sites([], True), None))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await client.post("/v2", json={"text": "poison", "src": "de", "tgt": "hsb"})

    monkeypatch.setattr(logging.getLogger("tolka"), "propagate", True)
    answer = asyncio.run(main())
    assert (answer.status_code, answer.json()) == (500, {"detail": "The server failed."})
    assert ("RuntimeError" in caplog.text, "poison" in caplog.text) == (True, False)


def test_only_a_fetched_file_gives_up_its_room():
    async def main():
        downloads = Downloads(room=4)
        first, second = downloads.add("a", b"12"), downloads.add("b", b"34")
        with pytest.raises(RefusalError, match="too many"):
            downloads.check_room()
        assert downloads.fetch(second) == downloads.fetch(second) == ("b", b"34")
        downloads.check_room()
        with pytest.raises(RefusalError, match="no such file"):
            downloads.fetch(second)
        assert downloads.fetch(first) == ("a", b"12")

    asyncio.run(main())
