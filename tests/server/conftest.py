import re
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import httpx
import pytest

from tolka.bundle.folder import Bundle
from tolka.languages.detection import learn_profile
from tolka.translation.switchboard import Switchboard
from tolka.translation.translator import Translator

# The models have random weights, so what must read well comes from a translation memory.
MEMORY = {
    "Guten Tag.": "Dobry dźeń.",
    "Das Haus steht am See.": "Dom steji při jězorje.",
    "Die Straße ist lang.": "Dróha je dołha.",
    "Wir freuen uns auf Ihren Besuch.": "Wjeselimy so na Waš wopyt.",
    "Das ist gefährlich.": "To je <img src=x onerror=alert(1)> strašne.",
}
SAMI = ["Buorre beaivi.", "Viessu lea jávregáttis.", "Geaidnu lea guhkki."]


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    port: int
    client: httpx.Client

    def begin(self, path, body):
        """Sends all of a form but its last byte, once the server has admitted its head."""
        connection = socket.create_connection(("127.0.0.1", self.port))
        connection.sendall(
            f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nExpect: 100-continue\r\n"
            f"Connection: close\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        connection.sendall(body[:-1])
        return connection


@pytest.fixture(scope="session")
def memory(tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / "memory.tsv"
    rows = [("de", "hsb"), *MEMORY.items()]
    path.write_text("".join(f"{de}\t{hsb}\n" for de, hsb in rows), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def models(make_model):
    """German and Sorbian both ways, and Sorbian to Sámi, which German reaches through it."""
    folders = [make_model([("de", "hsb"), ("hsb", "de")]), make_model([("hsb", "se")], seed=1)]
    texts = {"de": MEMORY.keys(), "hsb": MEMORY.values(), "se": SAMI}
    profiles = {code: learn_profile(each) for code, each in texts.items()}
    replace(Bundle.open(folders[0]), profiles=profiles).save()
    return folders


@pytest.fixture(scope="session")
def switchboard(models, memory):
    """What the server's answers must equal."""
    return Switchboard([Translator(model, 1) for model in models], memory=memory)


@pytest.fixture(scope="session")
def serving(models, memory):
    @contextmanager
    def serve(*options):
        command = [sys.executable, "-m", "tolka", "serve", *models, "--port=0", "--beam=1"]
        command += ["--memory", memory, *options]
        with ExitStack() as stack:
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            )
            stack.callback(process.kill)
            first = process.stdout.readline().decode()
            found = re.search(r"http://127\.0\.0\.1:(\d+)", first)
            assert found, first + process.communicate(timeout=30)[0].decode()
            client = stack.enter_context(
                httpx.Client(base_url=found[0], timeout=60, trust_env=False)
            )
            yield Server(process, found[0], int(found[1]), client)

    return serve


@pytest.fixture(scope="session")
def corrections(tmp_path_factory):
    return tmp_path_factory.mktemp("feedback") / "corrections.jsonl"


@pytest.fixture(scope="session")
def server(serving, corrections):
    with serving("--feedback", corrections) as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    return server.client


@pytest.fixture(scope="session")
def strict(serving, tmp_path_factory):
    """A server with keys, low limits and a public address."""
    keys = tmp_path_factory.mktemp("keys") / "keys.txt"
    keys.write_bytes(b"\xef\xbb\xbfsesame  # the library\r\n\r\nother\r\n")
    limits = "--max-characters=100", "--max-megabytes=1", "--max-queue=3"
    with serving("--keys", keys, "--origin=https://Tolka.example/", *limits) as running:
        yield running
