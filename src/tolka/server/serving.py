"""Running the service until it is told to stop."""

import gc
import logging
import os
import signal
import socket
from collections.abc import Sequence
from ipaddress import ip_address
from pathlib import Path

import uvicorn

from tolka.bundle.folder import Bundle, name_directions
from tolka.errors import InputError
from tolka.pretrained.untuned import model_folder
from tolka.server.access import Keys, Sites
from tolka.server.app import create_app
from tolka.server.feedback import Feedback
from tolka.server.languages import Languages
from tolka.server.service import Service
from tolka.server.settings import Limits
from tolka.translation.switchboard import Switchboard
from tolka.translation.translator import Translator

logger = logging.getLogger(__name__)

MAX_HEAD = 1 << 18
"""Bytes of a request's address and headers."""


def serve(
    models: Sequence[Path],
    host: str,
    port: int,
    limits: Limits,
    *,
    beam: int | None = None,
    glossary: Sequence[Path] = (),
    memory: Sequence[Path] = (),
    keys: Path | None = None,
    feedback: Path | None = None,
    origins: Sequence[str] = (),
) -> None:
    """Returns after SIGTERM or Ctrl-C, once the requests in flight are answered."""
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        sites = Sites(origins, ip_address(address).is_loopback)
        known = Keys.read(keys) if keys else Keys()
        corrections = Feedback(feedback) if feedback else None
        service = open_service(models, limits, beam, glossary, memory)
        config = uvicorn.Config(
            create_app(service, known, sites, corrections),
            # An access log would hold the text of every GET request.
            access_log=False,
            log_config=None,
            lifespan="off",
            ws="none",
            # httptools is a little faster, but takes a request's head of any size.
            http="h11",
            h11_max_incomplete_event_size=MAX_HEAD,
            server_header=False,
        )
        # The multipart parser quotes bytes of the requests that it cannot read.
        logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
        # What is loaded by now lives for ever, and a full collection of it would pause requests.
        gc.freeze()
        server = uvicorn.Server(config)
        # Having finished, uvicorn raises the signal again, which would make a clean stop a death.
        for stop in signal.SIGINT, signal.SIGTERM:
            signal.signal(stop, server.handle_exit)
        shown = f"[{address}]" if ":" in address else address
        directions = name_directions(service.switchboard.directions)
        logger.info("Serving %s at http://%s:%d", directions, shown, port)
        server.run([listener])


def open_service(
    models: Sequence[Path],
    limits: Limits,
    beam: int | None = None,
    glossary: Sequence[Path] = (),
    memory: Sequence[Path] = (),
) -> Service:
    folders = list(map(model_folder, models))
    translators = [Translator(folder, beam) for folder in folders]
    switchboard = Switchboard(translators, glossary=glossary, memory=memory)
    # A model that can't run should fail now, and no user wait while a memory is indexed.
    for pair in switchboard.directions if glossary or memory else ():
        switchboard.sentences("", *pair)
    for translator in translators:
        switchboard.results(["Tolka, tolka. Tolka"], *translator.directions[0])
    languages = Languages(switchboard.directions, list(map(Bundle.open, folders)))
    return Service(switchboard, languages, limits)


def _listen(host: str, port: int) -> socket.socket:
    """Before the models load, so that a port that is taken is reported at once."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        reason = (
            error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
        )
        raise InputError(
            f"Can't listen on {host}, port {port}: {reason}. Give another --host or --port."
        ) from None
    # Without it, an answer's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
