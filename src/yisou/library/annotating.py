"""The annotation loop: the machine labels, two people correct, and what they agree on joins the dictionary."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from msgspec import Struct

from yisou.documents import Collection
from yisou.engine import EVERYTHING
from yisou.errors import InputError
from yisou.language.identifiers import blanked
from yisou.library.bodies import open_body
from yisou.library.dictionary import Dictionary
from yisou.library.ids import required_key

if TYPE_CHECKING:
    from yisou.evaluation.agreement import Comparison

ANNOTATED = "annotations"
"""The source under which accepted terms are kept."""
MOST_DOCUMENTS = 9999


class AcceptedTerm(Struct, frozen=True):
    text: str
    type: str
    means: str | None
    """The concept that it is another name for."""


class Accepted(Struct, frozen=True):
    terms: list[AcceptedTerm]
    notes: list[str]
    """The agreed corrections that were not taken as written."""


class Annotating(Dictionary):
    def export_annotations(
        self,
        folder: str | PathLike[str],
        collection: Collection = "records",
        *,
        ids: Iterable[str] = (),
        limit: int = 20,
        seed: int | None = None,
        masked: bool = True,
    ) -> dict[str, str]:
        """Writes brat files of these documents, or else of `limit` random ones. Returns the id behind each file name.

        The files are numbered, since an id can identify a patient.
        """
        from yisou.evaluation.brat import as_shown, labels_of
        from yisou.library.annotation_rounds import write_round

        wanted = list(dict.fromkeys([ids] if isinstance(ids, str) else ids))
        if not 0 < (len(wanted) or limit) <= MOST_DOCUMENTS:
            raise InputError(f"a round has 1 to {MOST_DOCUMENTS:,} documents")
        with self._snapshot(collection) as snapshot:
            keys = [required_key(snapshot, collection, each) for each in wanted]
            if not wanted:
                keys = sorted(snapshot.columns(EVERYTHING, ["key"])[0])
                keys = Random(seed).sample(keys, min(limit, len(keys)))
            opened = {f"{number:04}": open_body(body) for number, body in enumerate(snapshot.bodies(keys), 1)}
        if not opened:
            raise InputError(f"there are no {collection} to label; add some with `yisou add`")
        labelled = {}
        for name, (document, analysis) in opened.items():
            text = as_shown(blanked(document.text, analysis.identifiers * masked))
            labelled[name] = text, labels_of(text, analysis)
        write_round(Path(folder).expanduser(), labelled)
        return {name: document.id for name, (document, _) in opened.items()}

    def compare_annotations(self, folder: str | PathLike[str]) -> "Comparison":
        """The two people's agreement, the machine's precision and recall, and where the people differ."""
        from yisou.evaluation.agreement import compare
        from yisou.library.annotation_rounds import read_round

        return compare(read_round(Path(folder).expanduser()))

    def accept_annotations(self, folder: str | PathLike[str], *, dry_run: bool = False) -> Accepted:
        """Adds the new terms that both people marked, and analyses the stored documents again."""
        from yisou.library.annotation_rounds import agreed_terms, read_round

        terms, notes = agreed_terms(read_round(Path(folder).expanduser()), self.knowledge.analyser)
        if terms and not dry_run:
            (imported,) = self._change_dictionary({ANNOTATED: terms}, extend=True)
            places = tuple(f"{term.place}:" for term in terms)
            notes += [note for note in imported.notes if note.startswith(places)]
        return Accepted(
            [AcceptedTerm(each.names[-1], each.type or "", next(iter(each.names[:-1]), None)) for each in terms], notes
        )
