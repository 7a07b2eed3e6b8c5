"""A load generator that leaves the cores to the server: ready-made requests on bare sockets."""

import json
import selectors
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Outcome:
    seconds: float = 0.0
    latencies: list[float] = field(default_factory=list)
    errors: int = 0

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def milliseconds(self, quantile: float) -> float:
        return 1000 * sorted(self.latencies)[int(quantile * len(self.latencies))]


def post(path: str, fields: dict[str, str]) -> bytes:
    body = json.dumps(fields).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def load(port: int, requests: Iterator[bytes], clients: int) -> Outcome:
    """Each client sends its next request as soon as it has an answer, until none is left."""
    outcome, started = Outcome(), time.perf_counter()
    sent: dict[socket.socket, float] = {}
    received: dict[socket.socket, bytes] = {}

    def send(client: socket.socket) -> None:
        if request := next(requests, None):
            sent[client], received[client] = time.perf_counter(), b""
            client.sendall(request)
        else:
            selector.unregister(client)
            client.close()

    with selectors.DefaultSelector() as selector:
        for _ in range(clients):
            client = socket.create_connection(("127.0.0.1", port))
            selector.register(client, selectors.EVENT_READ)
            send(client)
        while selector.get_map():
            for key, _ in selector.select():
                client = key.fileobj
                if not (chunk := client.recv(1 << 16)):
                    raise ConnectionError("The server closed a connection.")
                received[client] += chunk
                if _is_whole(received[client]):
                    outcome.latencies.append(time.perf_counter() - sent[client])
                    outcome.errors += not received[client].startswith(b"HTTP/1.1 200")
                    send(client)
    outcome.seconds = time.perf_counter() - started
    return outcome


def _is_whole(answer: bytes) -> bool:
    head, end, body = answer.partition(b"\r\n\r\n")
    return bool(end) and len(body) >= int(head.lower().split(b"content-length:")[1].split()[0])
