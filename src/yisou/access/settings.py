"""The settings of access, kept in the data folder."""

from typing import Annotated

from msgspec import Meta, Struct


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    public_doctors: bool = False
    """Opens the doctor finder to those who are not signed in."""
    public_requests_per_minute: Annotated[int, Meta(ge=1, le=1_000_000)] = 120
    """From one address."""
    session_idle_minutes: Annotated[int, Meta(ge=2, le=10_080)] = 30
    session_hours: Annotated[int, Meta(ge=1, le=720)] = 12
    upload_megabytes: Annotated[int, Meta(ge=1, le=100_000)] = 1024
