"""Checking, rebuilding, backing up and restoring a data folder."""

import gc
from os import PathLike
from pathlib import Path

from yisou.documents import COLLECTIONS
from yisou.errors import FolderError
from yisou.library.bodies import document_as_added
from yisou.library.keeping import Keeping
from yisou.store import Database, erase
from yisou.store.folder import TRANSIT

PURGE_MARK = "purge.unfinished"


class Maintenance(Keeping):
    def check(self) -> list[str]:
        """Reads everything. Returns the damage found, a line for each, with its remedy."""
        from yisou.store.backups import damaged_databases

        self._require_folder()
        if faults := list(damaged_databases(self.path)):
            return faults
        if (self.path / PURGE_MARK).exists():
            faults.append("a purge was interrupted, and may have left text behind; run `yisou rebuild`")
        for collection in COLLECTIONS:
            faults += self._engine.check(collection) or self._damaged_documents(collection)
        return faults

    def rebuild(self) -> None:
        """Makes the index and the caches again from the stored documents. Searches go on meanwhile."""
        self._require_folder()
        for collection in COLLECTIONS:
            self._engine.rebuild(collection, self.knowledge.stamp)
        self._drop_traces()

    def backup(self, file: str | PathLike[str]) -> None:
        """Writes all but what can be rebuilt to one new file. The folder may be in use."""
        from yisou.store.backups import write_backup

        self._require_folder()
        write_backup(self.path, Path(file).expanduser())

    def restore(self, file: str | PathLike[str]) -> None:
        """Fills this folder, which must be new or empty, from a backup, and builds its index."""
        from yisou.store.backups import restore_backup

        restore_backup(Path(file).expanduser(), self.path)
        for collection in COLLECTIONS:
            self.count(collection)

    def _damaged_documents(self, collection: str) -> list[str]:
        faults = []
        with self._engine.snapshot(collection) as snapshot:
            keys = snapshot.changes(0)[0]
            for key, body in zip(keys, snapshot.bodies(keys), strict=True):
                try:
                    document_as_added(body)
                except FolderError:
                    ((name, _),) = snapshot.digests([key])
                    faults.append(f"{name!r} of {collection} is damaged; add it again, or restore a backup")
        return faults

    def _drop_traces(self) -> None:
        """Of deleted text, in the caches, in waiting uploads, and in the SQLite files that are not the engine's."""
        for path in self.path.glob("*.sqlite"):
            if path.stem != "documents":
                Database(path).scrub()
        self._drop_caches(self.path / TRANSIT)
        (self.path / PURGE_MARK).unlink(missing_ok=True)

    def _drop_caches(self, *more: Path) -> None:
        """All but the compiled lexicon. This library's own models go first, as they keep their files mapped."""
        vars(self).pop("_models", None)
        gc.collect()
        erase([*(path for path in (self.path / "cache").glob("*") if not path.name.startswith("lexicon-")), *more])

    def _require_folder(self) -> None:
        if not self.path.is_dir():
            raise FolderError(f"there is no data folder at {self.path}")
