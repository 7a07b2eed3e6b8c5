import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import pytest
from libretranslatepy import LibreTranslateAPI
from prometheus_client.parser import text_string_to_metric_families

from tolka.errors import InputError
from tolka.server.access import Keys
from tolka.server.feedback import Feedback
from tolka.server.serving import MAX_HEAD

LIBRE = {"q": "Guten Tag.", "source": "de", "target": "hsb"}
TARTU = {"text": "Guten Tag.", "src": "de", "tgt": "hsb"}
APY = {"q": "Guten Tag.", "langpair": "de|hsb"}
KEY = {"Authorization": "Bearer sesame"}
FORM = b"q=Guten+Tag.&source=de&target=hsb&api_key=sesame"


def each_api(client, key=None, text="Guten Tag."):
    """The status and the fields of each API's answer, with the key where that API has it."""
    answers = [
        client.post("/translate", json=LIBRE | {"q": text, "api_key": key}),
        client.post("/v2", json=TARTU | {"text": text}, headers={"x-api-key": key} if key else {}),
        client.get("/translate", params=APY | {"q": text, "key": key or ""}),
    ]
    return [(answer.status_code, next(iter(answer.json()))) for answer in answers]


def refused(*statuses):
    return list(zip(statuses, ["error", "detail", "status"], strict=True))


def finish(connection):
    connection.sendall(FORM[-1:])
    return json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])


def test_keys_are_asked_for_as_each_api_does(strict):
    assert each_api(strict.client) == refused(400, 401, 403)
    assert each_api(strict.client, "wrong") == refused(403, 401, 403)
    assert [status for status, _ in each_api(strict.client, "other")] == [200] * 3
    assert LibreTranslateAPI(strict.url, "sesame").translate("Guten Tag.", "de", "hsb")


def test_no_route_with_text_or_counts_is_open_without_a_key(strict):
    paths = strict.client.get("/openapi.json").json()["paths"]
    answers = {
        path: strict.client.request(method, path, json={} if method == "post" else None)
        for path, methods in paths.items()
        for method in methods
    }
    asking = {path for path, answer in answers.items() if "API key" in answer.text}
    open_ = {"/about", "/frontend/settings", "/health", "/languages", "/listPairs"}
    assert set(paths) - asking == {*open_, "/download_file/{token}", "/suggest"}
    assert answers["/suggest"].json() == {"error": "Suggestions are disabled on this server."}


def test_no_page_that_loads_scripts_from_another_site_is_served(client):
    assert [client.get(path).status_code for path in ("/docs", "/redoc", "/")] == [404, 404, 200]


def test_too_much_text_is_413(strict):
    assert each_api(strict.client, "sesame", "a" * 101) == refused(413, 413, 413)
    assert (
        strict.client.post("/v2", json=TARTU | {"text": [""] * 999}, headers=KEY).status_code == 413
    )
    for content in b"a" * 2**21, b"Guten Tag. " * 500:
        files = {"file": ("a.txt", content)}
        answer = strict.client.post("/translate_file", data=LIBRE, files=files, headers=KEY)
        assert answer.status_code == 413


def test_a_large_body_is_refused_before_it_ends(strict):
    assert strict.client.post("/translate", content=iter([b"a" * 2**16] * 3)).status_code == 413
    with socket.create_connection(("127.0.0.1", strict.port)) as connection:
        connection.sendall(
            b"POST /v2 HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_an_endless_head_is_cut_off(strict):
    with socket.create_connection(("127.0.0.1", strict.port)) as connection:
        connection.sendall(b"GET /translate?q=".ljust(MAX_HEAD + 1, b"a"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_a_full_queue_is_429_until_it_drains(strict):
    with ExitStack() as stack:
        held = [stack.enter_context(strict.begin("/translate", FORM)) for _ in range(3)]
        assert each_api(strict.client, "sesame") == refused(429, 429, 429)
        assert strict.client.get("/v2").headers["retry-after"] == "1"
        assert strict.client.get("/health").json() == {"status": "ok"}
        assert "tolka_requests_in_flight 3.0" in strict.client.get("/metrics", headers=KEY).text
        assert [finish(each) for each in held] == [{"translatedText": "Dobry dźeń."}] * 3
    assert strict.client.get("/v2", headers=KEY).status_code == 200


def test_documents_take_only_a_part_of_the_queue(strict):
    with strict.begin("/translate_file", FORM) as held:
        assert strict.client.post("/translate_file").status_code == 429
        assert strict.client.get("/v2", headers=KEY).status_code == 200
        assert "file" in finish(held)["error"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "other.example:8000", "Sec-Fetch-Site": "same-origin"},
    ],
)
def test_other_sites_cannot_use_a_visitor_s_browser(client, corrections, headers):
    before = corrections.read_bytes()
    answer = client.post("/suggest", data=LIBRE | {"s": "Spam"}, headers=headers)
    assert (answer.status_code, corrections.read_bytes()) == (403, before)
    assert "--origin" in answer.json()["error"]


def test_links_and_named_origins_are_let_in(client, strict):
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200
    assert client.get("/v2", headers={"Host": "[::1]:8000"}).status_code == 200
    assert strict.client.get("/health", headers={"Host": "tolka.example"}).status_code == 200
    headers = {"Origin": "https://tolka.example", "Sec-Fetch-Site": "cross-site"}
    answer = strict.client.post("/translate", json=LIBRE, headers=headers | KEY)
    assert answer.status_code == 200
    assert answer.headers["access-control-allow-origin"] == "https://tolka.example"


def test_sigterm_finishes_requests_and_no_text_is_logged_or_counted(serving):
    with serving() as server:
        client = server.client
        client.get("/translate", params=APY | {"q": "Geheimnis 47"})
        client.post("/translate", json=LIBRE | {"source": "Geheimnis"})
        client.get("/Geheimnis")
        headers = {"Content-Type": "multipart/form-data; boundary=a"}
        assert client.post("/detect", content=b"Geheimnis", headers=headers).status_code == 400
        metrics = client.get("/metrics").text
        with server.begin("/translate", FORM) as connection:
            server.process.send_signal(signal.SIGTERM)
            with suppress(ConnectionError):
                while True:
                    socket.create_connection(("127.0.0.1", server.port)).close()
                    time.sleep(0.02)
            assert finish(connection) == {"translatedText": "Dobry dźeń."}
        assert server.process.communicate(timeout=30)[0] == b""
        assert server.process.returncode == 0

    assert "Geheimnis" not in metrics
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(metrics)
        for sample in family.samples
    }
    assert samples["tolka_characters_total", "de", "hsb"] == len("Geheimnis 47")
    assert samples["tolka_request_duration_seconds_count", "/translate", "200"] == 1
    assert samples["tolka_request_duration_seconds_count", "/translate", "400"] == 1


def test_a_taken_port_is_one_message_and_pytorch_is_never_loaded(server, models):
    command = [sys.executable, "-X", "importtime", "-m", "tolka", "serve", models[0]]
    done = subprocess.run([*command, f"--port={server.port}"], capture_output=True, text=True)
    *imports, message = done.stderr.splitlines()
    assert (done.returncode, "Give another --host or --port" in message) == (2, True)
    modules = {line.rpartition("|")[2].strip() for line in imports}
    assert modules & {"fastapi", "torch", "transformers", "numba"} == {"fastapi"}


@pytest.mark.parametrize(("text", "message"), [("# none\n", "no key"), ("a\nb c\n", "line 2")])
def test_a_doubtful_key_file_is_refused(tmp_path, text, message):
    (tmp_path / "keys").write_text(text)
    with pytest.raises(InputError, match=message):
        Keys.read(tmp_path / "keys")


def test_feedback_is_not_added_to_a_file_of_another_format(tmp_path):
    with pytest.raises(InputError, match=r"memory\.jsonl"):
        Feedback(tmp_path / "memory.tmx")
