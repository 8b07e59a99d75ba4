"""`yisou concepts import`, `sources`, `drop`, `show`, `search` and `suggest`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from yisou.cli import relating
from yisou.cli.options import AsJson, Data, Encoding, In, Limit, open_library
from yisou.cli.output import bold, counted, dim, plain, print_json
from yisou.documents import as_collection
from yisou.library.dictionary import ImportedTerms
from yisou.terminology import ConceptType

app = typer.Typer()
concepts = typer.Typer(no_args_is_help=True, help="Browse the concepts, and add a hospital's own.")
concepts.add_typer(relating.app)
app.add_typer(concepts, name="concepts")

_NOTES_SHOWN = 10
_VALUES_SHOWN = 30


def _type(name: str | None) -> ConceptType | None:
    from yisou.terminology.importers.lists import as_type

    return as_type(name, "--type") if name else None


@concepts.command("import")
def import_(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="ICD tables, word or synonym lists, OBO files, or RF2 folders."),
    ],
    kind: Annotated[
        str | None, typer.Option("--type", help="For entries that state none: disease, symptom, drug, test...")
    ] = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Add a hospital's own terms: all of them or, on any error, none. The same file name replaces."""
    for imported in open_library(context, data).import_concepts(files, type=_type(kind), encoding=encoding):
        if as_json:
            print_json(imported)
        else:
            _show_imported(imported)


def _show_imported(imported: ImportedTerms) -> None:
    typer.echo(
        f"{plain(imported.source)}: {counted(imported.new, 'new concepts')}, "
        f"{imported.merged:,} merged with known ones, {imported.plain:,} kept as plain words."
    )
    if imported.replaced:
        typer.echo(f"note: it replaces an earlier file of that name, with {imported.replaced:,} entries", err=True)
    for note in imported.notes[:_NOTES_SHOWN]:
        typer.echo(f"note: {plain(note)}", err=True)
    if (more := len(imported.notes) - _NOTES_SHOWN) > 0:
        typer.echo(f"note: and {more:,} more, which --json lists", err=True)


@concepts.command()
def sources(context: typer.Context, as_json: AsJson = False, data: Data = None) -> None:
    """List what was imported."""
    counts = open_library(context, data).concept_sources()
    for name, count in counts.items():
        if as_json:
            print_json({"source": name, "entries": count})
        else:
            typer.echo(f"{count:9,}  {plain(name)}")
    if not counts and not as_json:
        typer.echo("Nothing has been imported.")


@concepts.command()
def drop(
    context: typer.Context,
    names: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="As `concepts sources` lists them.")],
    data: Data = None,
) -> None:
    """Take imports out again."""
    open_library(context, data).drop_concepts(names)
    typer.echo(f"Dropped {plain(', '.join(names))}.")


@concepts.command()
def show(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A name or a code.")],
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Show what is known of a concept."""
    details = open_library(context, data).concept(name)
    fields = msgspec.to_builtins(details)
    fields = fields.pop("concept") | fields
    if as_json:
        print_json(fields)
        return
    typer.echo(f"{bold(fields.pop('id'))}  {dim(fields.pop('type'))}")
    if measure := details.concept.measure:
        reference = "~".join("" if bound is None else f"{bound:g}" for bound in measure.reference)
        fields |= {"measure": None, "unit": measure.unit, "range": reference * (reference != "~")}
    for field, value in (fields | {"icd": None}).items():
        if values := [value] if value and isinstance(value, str) else value:
            more = f" and {len(values) - _VALUES_SHOWN:,} more" * (len(values) > _VALUES_SHOWN)
            typer.echo(f"  {field.replace('_', ' '):15}{plain(' | '.join(values[:_VALUES_SHOWN]))}{more}")


@concepts.command()
def search(
    context: typer.Context,
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="Part of a name, pinyin, initials or a code.")],
    kind: Annotated[str | None, typer.Option("--type", help="Only concepts of this type.")] = None,
    limit: Limit = 20,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Look for concepts: 心肌梗, xinjigengsi, xjgs or I21."""
    matches = open_library(context, data).search_concepts(" ".join(words), type=_type(kind), limit=limit)
    if as_json:
        print_json({"concepts": matches})
        return
    for match in matches:
        other = [match.matched] * (match.matched not in (match.id, *match.icd))
        typer.echo(f"{plain(match.id)}  {dim(' '.join([match.type, *match.icd, *other]))}")
    if not matches:
        typer.echo("No concept matches.")


@concepts.command()
def suggest(
    context: typer.Context,
    collection: In = "records",
    limit: Limit = 50,
    least: Annotated[int, typer.Option("--least", min=1, help="In at least this many documents.")] = 2,
    sample: Annotated[int, typer.Option("--sample", min=1, help="How many documents to read.")] = 10_000,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """List frequent unrecognised terms, as a table that can be corrected and imported."""
    library = open_library(context, data)
    terms = library.suggest_concepts(as_collection(collection), limit=limit, least=least, sample=sample)
    if as_json:
        print_json({"terms": terms})
        return
    typer.echo("name\ttype\tdocuments\texample")
    for term in terms:
        # The dots also keep a spreadsheet from reading the example as a formula.
        name = plain(term.text).lstrip('=+-@"')
        typer.echo(f"{name}\t{term.type or ''}\t{term.documents}\t…{plain(term.example)}…")
