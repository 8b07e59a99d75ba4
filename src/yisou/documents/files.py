"""Reads documents from files, folders and zip archives."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from yisou.documents.archives import File, open_archive
from yisou.documents.batches import Origin, Placed, documents_of
from yisou.documents.formats import check_suffix, read_batches
from yisou.documents.reading import Batch, Reading
from yisou.documents.rows import Row
from yisou.errors import InputError

if TYPE_CHECKING:
    from yisou.documents.fhir import FhirRecords

__all__ = ["Placed", "read_documents", "read_files"]

_CLUTTER = ("Thumbs.db", "desktop.ini", "__MACOSX", "_SUCCESS")


def read_documents(
    paths: Iterable[Path], encoding: str | None = None, selectors: Path | None = None
) -> Iterator[Placed]:
    """The documents of these files, and of the files anywhere under these folders, with their texts as written."""
    return read_files(paths, Reading(encoding=encoding, selectors=selectors))


def read_files(paths: Iterable[Path], reading: Reading) -> Iterator[Placed]:
    """Every path is checked first, so that a mistyped one is reported before the hours that the others may take."""
    files = _known([file for given in paths for file in _files(given)], reading)
    with closing(_Import(reading)) as each:
        for file, origin in files:
            yield from each.read(file, origin)
        yield from each.finish()


class _Import:
    """FHIR resources are set aside until every file is read."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._fhir: FhirRecords | None = None
        self._fhir_source = ""
        self._rows = 0

    def read(self, file: File, origin: Origin) -> Iterator[Placed]:
        """A file can be rejected whole. One that breaks off part of the way cannot, as what is lost is not known."""
        before = self._rows
        try:
            if file.suffix.lower() == ".zip":
                yield from self._read_archive(file, origin)
                return
            for batch in read_batches(file, replace(self._reading, reject=self._reject)):
                sheet = batch.source.removeprefix(str(file))
                yield from documents_of(batch._replace(rows=self._counted(batch)), self._reading, origin, sheet)
            if self._rows == before:
                raise InputError(f"{file}: the file holds no documents")
        except InputError as error:
            if self._rows > before:
                raise
            self._reject(error, None)

    def finish(self) -> Iterator[Placed]:
        if self._fhir:
            self._rows = 0
            rows = self._counted(Batch(self._fhir_source, "FHIR", self._fhir.rows()))
            yield from documents_of(Batch(self._fhir_source, "FHIR", rows), self._reading, None)
            if not self._rows:
                self._reject(InputError(f"{self._fhir_source}: the FHIR resources hold no notes or findings"), None)

    def close(self) -> None:
        if self._fhir:
            self._fhir.close()

    def _reject(self, error: InputError, row: object) -> None:
        self._rows += 1
        self._reading.reject(error, row)

    def _counted(self, batch: Batch) -> Iterator[Row]:
        for place, row in batch.rows:
            self._rows += 1
            if "resourceType" not in row or not batch.format.startswith("JSON"):
                yield place, row
                continue
            if self._fhir is None:
                from yisou.documents.fhir import FhirRecords

                self._fhir, self._fhir_source = FhirRecords(replace(self._reading, reject=self._reject)), batch.source
            self._fhir.add(row, place)

    def _read_archive(self, file: File, origin: Origin) -> Iterator[Placed]:
        if not isinstance(file, Path):
            raise InputError(f"{file}: an archive inside an archive is not read; unpack the outer one")
        with open_archive(file, file.stat().st_size, file) as members:
            if not (kept := _wanted([member.inner for member in members])):
                raise InputError(f"{file}: the archive holds no files")
            files: list[tuple[File, Origin]] = [
                (member, Origin(origin.folder, origin.name.with_suffix("") / member.inner))
                for member in sorted(members, key=lambda each: each.inner)
                if member.inner in kept
            ]
            for member, inner in _known(files, self._reading):
                yield from self.read(member, inner)


def _known(files: list[tuple[File, Origin]], reading: Reading) -> list[tuple[File, Origin]]:
    known = []
    for file, origin in files:
        try:
            check_suffix(file)
            known.append((file, origin))
        except InputError as error:
            reading.reject(error, None)
    return known


def _files(path: Path) -> list[tuple[File, Origin]]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [(path, Origin(path.resolve().parent.name, PurePosixPath(path.name)))]
    names = _wanted([PurePosixPath(each.relative_to(path).as_posix()) for each in path.rglob("*") if each.is_file()])
    if not names:
        raise InputError(f"{path}: the folder holds no files")
    folder = path.resolve().name
    return [(path / name, Origin(folder, name)) for name in sorted(names)]


def _wanted(names: list[PurePosixPath]) -> set[PurePosixPath]:
    """Without hidden files, and without the pictures and scripts that a browser saves in a folder beside a page."""
    pages = (name for name in names if name.suffix.lower() in (".html", ".htm"))
    assets = {page.with_name(page.stem + ending) for page in pages for ending in ("_files", ".files")}
    return {
        name
        for name in names
        if assets.isdisjoint(name.parents)
        and not any((part[0] in ".~" and part != "..") or part in _CLUTTER for part in name.parts)
    }
