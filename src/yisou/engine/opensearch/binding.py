"""The file that ties a data folder to a cluster. It holds no secret."""

import re
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from yisou.errors import FolderError, InputError
from yisou.store import replace_file

BINDING_FILE = "cluster.json"
USER, PASSWORD = "YISOU_OPENSEARCH_USER", "YISOU_OPENSEARCH_PASSWORD"


class Binding(Struct, frozen=True, forbid_unknown_fields=True):
    urls: tuple[str, ...]
    name: str
    """Begins the name of every index. Folders that give the same one share their documents."""
    ca_file: str | None = None
    allow_http: bool = False

    def __post_init__(self) -> None:
        # With no hyphen in a name, one's indexes can never be taken for another's.
        if not re.fullmatch(r"[a-z0-9][a-z0-9_]{0,63}", self.name):
            raise InputError(f"the name {self.name!r} must be up to 64 lower-case letters, digits and underscores")
        if not self.urls:
            raise InputError("give the URL of a node, such as https://search.example:9200")
        for url in self.urls:
            _check_url(url, self.allow_http)

    def save(self, folder: Path) -> None:
        replace_file(folder / BINDING_FILE, msgspec.json.format(msgspec.json.encode(self)) + b"\n")


def read_binding(folder: Path) -> Binding | None:
    path = folder / BINDING_FILE
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Binding)
    except FileNotFoundError:
        return None
    except (ValueError, msgspec.DecodeError, InputError) as error:
        raise FolderError(f"{path} cannot be used: {error}") from None


def _check_url(url: str, allow_http: bool) -> None:
    if "@" in url:
        raise InputError(f"keep credentials out of the URL; set {USER} and {PASSWORD}")
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"[\s?#]", url):
            if parts.scheme == "http" and not allow_http and not _is_this_machine(parts.hostname):
                raise InputError(f"{url} would carry records unencrypted; use https, or pass --allow-http")
            return
    raise InputError(f"{url!r} is not the URL of a node, such as https://search.example:9200")


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
