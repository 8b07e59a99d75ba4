"""Opens zip archives within limits. A member is read in place: nothing is unpacked to disk."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Literal, NamedTuple

from yisou.errors import InputError

MOST_MEMBERS = 200_000
LARGEST_EXPANSION = 100
"""Times the archive's size, past the first `FREE_BYTES`."""
FREE_BYTES = 50_000_000
LARGEST_FILE_BYTES = 200_000_000
"""For the formats that are held in memory whole."""

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError, OverflowError)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


class Size(NamedTuple):
    st_size: int


class Member:
    """A file in an archive, with as much of `Path` as the readers use."""

    def __init__(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo, outer: object) -> None:
        self._archive, self._entry, self._outer = archive, entry, outer
        self.inner = PurePosixPath(_name_of(entry).replace("\\", "/").lstrip("/"))
        self.suffix = self.inner.suffix

    def __str__(self) -> str:
        return f"{self._outer}/{self.inner}"

    def stat(self) -> Size:
        return Size(self._entry.file_size)

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        if self._entry.flag_bits & _ENCRYPTED:
            raise InputError(f"{self}: it has a password; unpack the archive first")
        # The other methods can expand without bound in a single read.
        if self._entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{self}: only Deflate compression is read; unpack the archive first")
        with _explained(self):
            return io.BufferedReader(_Stream(self._archive.open(self._entry), self))


class _Stream(io.RawIOBase):
    def __init__(self, file: IO[bytes], member: Member) -> None:
        self._file, self._member = file, member

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "memoryview") -> int:  # type: ignore[override]
        with _explained(self._member):
            content = self._file.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def close(self) -> None:
        self._file.close()
        super().close()


class Held:
    """Content that came inside another document."""

    def __init__(self, content: bytes, place: str, suffix: str) -> None:
        self._content, self._place, self.suffix = content, place, suffix

    def __str__(self) -> str:
        return self._place

    def stat(self) -> Size:
        return Size(len(self._content))

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        return io.BytesIO(self._content)


File = Path | Member | Held


def read_bytes(file: File, largest: int = LARGEST_FILE_BYTES) -> bytes:
    with open_file(file) as opened:
        if file.stat().st_size > largest:
            raise InputError(f"{file}: a file of this kind may have at most {largest:,} bytes; split it")
        return opened.read()


@contextmanager
def open_file(file: File) -> Iterator[IO[bytes]]:
    try:
        with file.open("rb") as opened:
            yield opened
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None


@contextmanager
def open_archive(source: Path | IO[bytes], size: int, name: object) -> Iterator[list[Member]]:
    """The files of an archive of `size` bytes. None is ever read past the size that the archive declares for it."""
    with _explained(name):
        archive = zipfile.ZipFile(source)
    with archive:
        entries = [entry for entry in archive.infolist() if entry.filename[-1:] not in "/\\"]
        if len(entries) > MOST_MEMBERS:
            raise InputError(f"{name}: an archive may hold at most {MOST_MEMBERS:,} files")
        if sum(entry.file_size for entry in entries) > FREE_BYTES + LARGEST_EXPANSION * size:
            raise InputError(f"{name}: it would expand to more than {LARGEST_EXPANSION} times its size")
        yield [Member(archive, entry, name) for entry in entries]


def _name_of(entry: zipfile.ZipInfo) -> str:
    """Chinese Windows writes names in GBK, and macOS in UTF-8, and neither says so."""
    if not entry.flag_bits & _UTF8_NAME:
        for encoding in ("utf-8", "gb18030"):
            with suppress(UnicodeError):
                return entry.filename.encode("cp437").decode(encoding)
    return entry.filename


@contextmanager
def _explained(name: object) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name}: a damaged zip archive ({error})") from None
