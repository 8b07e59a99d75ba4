"""Where the data folder is, and how files in it are made and erased."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from yisou.drafts import whole_file
from yisou.errors import FolderError

TRANSIT = ".transit"
"""The folder in which uploads, downloads and a backup that is being unpacked wait."""


def default_folder() -> Path:
    """`$YISOU_DATA`, or else the platform's folder for user data."""
    if chosen := os.environ.get("YISOU_DATA"):
        return Path(chosen)
    from platformdirs import user_data_path

    return user_data_path("yisou", appauthor=False)


def create_folder(path: Path) -> None:
    """Makes a folder that only its owner can enter, unless it exists."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise FolderError(f"cannot create the folder {path}: {error.strerror}") from None


def replace_file(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, never a part of either."""
    create_folder(path.parent)
    with whole_file(path) as file:
        file.write(content)


def erase(paths: Iterable[Path]) -> None:
    """Deletes these files and folders. Windows keeps a file that is open or mapped, which is then an error."""
    kept = []
    for path in paths:
        for file in path.rglob("*") if path.is_dir() and not path.is_symlink() else [path]:
            try:
                if not file.is_dir():
                    file.unlink(missing_ok=True)
            except PermissionError:
                kept.append(file)
        shutil.rmtree(path, ignore_errors=True)
    if kept:
        raise FolderError(f"{kept[0]} is in use or protected; stop `yisou serve`, then run `yisou rebuild`")
