"""Files on their way in or out. They wait inside the data folder, which is private, and are in no backup."""

import hashlib
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import time

from msgspec import Struct
from starlette.concurrency import run_in_threadpool

from yisou.errors import InputError
from yisou.store import create_folder
from yisou.store.folder import TRANSIT
from yisou.web.refusals import Refusal

_KEPT_SECONDS = 24 * 3600
_LONGEST_NAME_BYTES = 200
_UNFIT_NAME = re.compile(r'[/\\:*?"<>|\x00-\x1f]|^[. ]|[. ]$|^$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)', re.I)


class Upload(Struct, frozen=True):
    id: str
    name: str
    bytes: int


class Uploads:
    """An upload is deleted once it has been used or the server stops. Each new one sweeps away any a day old."""

    def __init__(self, data_folder: Path) -> None:
        self._root = data_folder / TRANSIT
        self._paths: dict[str, Path] = {}

    def scratch(self) -> Path:
        """A new folder, which the caller deletes."""
        create_folder(self._root.parent)
        create_folder(self._root)
        return Path(tempfile.mkdtemp(dir=self._root))

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        folder = self.scratch()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    async def receive(self, name: str, chunks: AsyncIterator[bytes]) -> Upload:
        if _UNFIT_NAME.search(name) or len(name.encode()) > _LONGEST_NAME_BYTES:
            raise InputError(f"{name[:80]!r} cannot be a file's name; give the name alone, such as notes.csv")
        try:
            os.fsencode(name)
        except UnicodeError:
            raise InputError(f"the server's locale cannot name a file {name!r}; rename it") from None
        self.sweep()
        folder, digest = self.scratch(), hashlib.sha256()
        try:
            with (draft := folder / "draft").open("wb") as file:
                async for chunk in chunks:
                    digest.update(chunk)
                    await run_in_threadpool(file.write, chunk)
            # A one-document file takes its id from its folder and name, so two different 1.txt must differ in folder.
            (path := folder / digest.hexdigest()[:10] / name).parent.mkdir()
            draft.replace(path)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return self._keep(path)

    def keep_report(self, report: Path) -> str:
        """Keeps a text file about uploads as if it were one. Returns its id."""
        with report.open(encoding="utf-8") as lines, (path := self.scratch() / report.name).open("wb") as copy:
            copy.writelines(self.without_paths(line).encode() for line in lines)
        return self._keep(path).id

    def path(self, upload_id: str) -> Path:
        if not (path := self._paths.get(upload_id)) or not path.exists():
            raise Refusal(404, "not_found", f"there is no upload {upload_id[:40]!r}; upload the file again")
        return path

    def discard(self, upload_ids: Iterable[str]) -> None:
        for path in filter(None, [self._paths.pop(each, None) for each in upload_ids]):
            shutil.rmtree(self._root / path.relative_to(self._root).parts[0], ignore_errors=True)

    def without_paths(self, message: str) -> str:
        """The message, with each upload called by its name alone. JSON doubles the backslashes of a Windows path."""
        root = map(re.escape, re.split(r"[/\\]+", str(self._root)))
        return re.sub(r"[/\\]+".join([*root, r"\w+", "(?:[0-9a-f]{10}", ")?"]), "", message)

    def sweep(self) -> None:
        for folder in self._root.glob("*"):
            with suppress(OSError):
                if folder.stat().st_mtime < time() - _KEPT_SECONDS:
                    shutil.rmtree(folder)

    def close(self) -> None:
        self.discard(list(self._paths))

    def _keep(self, path: Path) -> Upload:
        self._paths[upload_id := secrets.token_hex(12)] = path
        return Upload(upload_id, path.name, path.stat().st_size)
