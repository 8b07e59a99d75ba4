"""What all requests to one server share."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from anyio import CapacityLimiter
from starlette.requests import Request

from yisou.access.throttle import Quota, Throttle
from yisou.library import Library
from yisou.web.jobs import Jobs
from yisou.web.uploads import Uploads

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


@dataclass
class Site:
    library: Library
    """Unlimited. A route reads documents only through its `Visit`."""
    token: str | None
    """The secret in the printed link, which stands for the owner."""
    hosts: frozenset[str]
    secure: bool
    """Whether browsers reach it over TLS."""
    throttle: Throttle = field(default_factory=Throttle)
    public_quota: Quota = field(default_factory=Quota)
    hashing: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(2))
    """Each check of a password takes 64 MB."""

    def __post_init__(self) -> None:
        self.uploads = Uploads(self.library.path)
        self.jobs = Jobs(self.uploads)

    def close(self) -> None:
        self.jobs.close()
        self.uploads.close()

    @cached_property
    def cookie(self) -> str:
        """Cookies ignore ports, so the name tells apart two data folders served from one machine."""
        folder = hashlib.sha256(bytes(self.library.path)).hexdigest()[:8]
        return f"{'__Host-' * self.secure}yisou-{folder}"


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""
