"""A backup is one zip file of all in the data folder that is not derived."""

import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from yisou.drafts import whole_file
from yisou.errors import FolderError, InputError
from yisou.store.database import Database
from yisou.store.folder import TRANSIT, create_folder

_MARK = b"yisou backup"
_DERIVED_FOLDERS = ("index", "cache")
_PASSING_ENDINGS = ("-wal", "-shm", "-journal", ".lock")


def _kept_files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        derived = parts[0] in _DERIVED_FOLDERS or parts[0].startswith(".") or path.name.endswith(_PASSING_ENDINGS)
        if path.is_file() and not derived:
            yield path


def write_backup(folder: Path, target: Path) -> None:
    """Each SQLite file is copied as of one moment, while others use it. Only its owner can read the result."""
    if target.exists():
        raise InputError(f"{target} already exists; a backup never replaces a file")
    if target.resolve().is_relative_to(folder.resolve()):
        raise InputError("a backup inside the data folder would be lost with it; name a place outside")
    if not target.parent.is_dir():
        raise InputError(f"{target.parent}: no such folder")
    with (
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch,
        whole_file(target) as file,
        zipfile.ZipFile(file, "w", strict_timestamps=False) as archive,
    ):
        archive.comment, copy = _MARK, Path(scratch, "copy.sqlite")
        for path in _kept_files(folder):
            if path.suffix == ".sqlite":
                Database(path).copy_to(copy)
            archive.write(copy if path.suffix == ".sqlite" else path, path.relative_to(folder).as_posix())
            copy.unlink(missing_ok=True)


def restore_backup(source: Path, folder: Path) -> None:
    """Nothing is put in place until all of it has been read.

    It is unpacked inside the folder, which is never replaced: that may be a mount point, a link or someone's working
    directory, with rights and encryption that its parent lacks.
    """
    if any(path.name not in (TRANSIT, "lost+found") for path in folder.glob("*")):
        raise FolderError(f"{folder} is not empty; restore into a new folder, or move this one away first")
    is_new, draft = not folder.exists(), folder / TRANSIT / "backup"
    create_folder(folder)
    try:
        shutil.rmtree(draft, ignore_errors=True)
        create_folder(draft.parent)
        _unpack(source, draft)
        # Documents never stand without the accounts that guard them.
        for path in sorted(draft.glob("*"), key=lambda path: path.name in ("documents.sqlite", "cluster.json")):
            path.rename(folder / path.name)
    finally:
        shutil.rmtree(draft.parent, ignore_errors=True)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _unpack(source: Path, draft: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            if archive.comment != _MARK:
                raise InputError(f"{source} is not a backup made by yisou")
            if sum(member.file_size for member in archive.infolist()) > shutil.disk_usage(draft.parent).free:
                raise FolderError("the disk of the data folder has no room for this backup")
            archive.extractall(draft)
    except (zipfile.BadZipFile, zlib.error, FileNotFoundError) as error:
        raise InputError(f"{source} cannot be read as a backup: {error}") from None
    for path in filter(Path.is_file, draft.rglob("*")):
        path.chmod(0o600)
        # Windows flushes only a file that is open for writing.
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    for path in draft.glob("*.sqlite"):
        Database(path).connect().close()


def damaged_databases(folder: Path) -> Iterator[str]:
    for path in sorted(folder.glob("*.sqlite")):
        try:
            with closing(sqlite3.connect(path)) as connection:
                verdict = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
        except sqlite3.DatabaseError as error:
            verdict = str(error)
        if verdict != "ok":
            yield f"{path} is damaged ({' '.join(verdict.split())}); restore a backup"
