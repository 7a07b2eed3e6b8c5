"""Who may use the server: API keys, and which web sites a browser may call it for."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import Request

from tolka.errors import InputError
from tolka.server.fields import read_fields
from tolka.server.refusals import Dialect, RefusalError

ANY_ORIGIN = "*"


class Keys:
    """With no keys, everyone is let in."""

    def __init__(self, keys: Iterable[str] = ()) -> None:
        # Looking up a digest takes a time that says nothing about a key.
        self._digests = set(map(_digest, keys))

    def __bool__(self) -> bool:
        return bool(self._digests)

    @classmethod
    def read(cls, path: Path) -> "Keys":
        """One key on each line. A `#` that begins a word begins a comment."""
        try:
            lines = path.read_text(encoding="utf-8-sig").split("\n")
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"{path} cannot be read as UTF-8 text: {error}") from None
        keys = [re.split(r"(?:^|\s)#", line)[0].strip() for line in lines]
        for number, key in enumerate(keys, 1):
            if " " in key or not (key.isascii() and key.isprintable()):
                raise InputError(
                    f"{path}, line {number}: a key is one word in ASCII. Put # before a comment."
                )
        if not any(keys):
            raise InputError(f"{path} holds no key. Write one on each line.")
        return cls(filter(None, keys))

    async def admit(self, request: Request) -> dict[str, Any]:
        """The fields of a request that has a key, or needs none."""
        fields = await read_fields(request)
        if self:
            self._check(request, fields)
        return fields

    def _check(self, request: Request, fields: Mapping[str, Any]) -> None:
        """Takes a key from where any of the APIs puts it, and refuses as the request's API does."""
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        places = fields.get("api_key"), fields.get("key"), request.headers.get("x-api-key"), bearer
        given = [key for key in places if key and isinstance(key, str)]
        if not self._digests.isdisjoint(map(_digest, given)):
            return
        dialect = Dialect.of(request.scope)
        if dialect is Dialect.TARTUNLP:
            raise RefusalError(401, "Incorrect API key.")
        if given:
            raise RefusalError(403, "Invalid API key")
        status = 400 if dialect is Dialect.LIBRETRANSLATE else 403
        raise RefusalError(status, "This server needs an API key. Ask its operator for one.")


class Sites:
    """Any web page can make a browser call this machine, so loopback alone keeps nobody out."""

    def __init__(self, origins: Iterable[str], loopback: bool) -> None:
        self.origins = [_origin(each) for each in origins]
        self._hosts = {urlsplit(origin).hostname for origin in self.origins}
        self._loopback = loopback

    def check(self, method: str, path: str, headers: Headers) -> None:
        if ANY_ORIGIN in self.origins:
            return
        host, origin = headers.get("host", "localhost"), headers.get("origin")
        # Another site can point its own name at 127.0.0.1, and is then its own origin.
        name = (host.rpartition(":")[0] if host.rpartition(":")[2].isdigit() else host).lower()
        if self._loopback and name not in self._hosts and not _is_direct(name):
            raise RefusalError(
                403, "The server is not known by this name. Start it with --origin and its address."
            )
        if site := headers.get("sec-fetch-site"):
            own = site in ("same-origin", "none")
        else:
            own = origin is None or origin.partition("://")[2] == host
        is_link = method == "GET" and (path == "/" or path.startswith("/download_file/"))
        if not (own or is_link or origin in self.origins):
            raise RefusalError(
                403, "Other sites may not call this server. Start it with --origin to allow one."
            )


def _is_direct(name: str) -> bool:
    """Whether a host is named without the help of anyone's DNS."""
    try:
        return name == "localhost" or bool(ip_address(name.strip("[]")))
    except ValueError:
        return False


def _origin(address: str) -> str:
    """An address as browsers write it in the Origin header."""
    if address == ANY_ORIGIN:
        return address
    scheme, _, rest = address.lower().partition("://")
    host = rest.partition("/")[0].removesuffix({"http": ":80", "https": ":443"}.get(scheme, ""))
    if not host:
        raise InputError(f"{address!r} is not an origin. Write it as https://example.org.")
    return f"{scheme}://{host if host.isascii() else host.encode('idna').decode()}"


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
