"""`yisou add`, `export` and `info`."""

import os
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from yisou.cli.options import AsJson, CollectionName, Data, Encoding, open_library
from yisou.cli.output import bold, counted, dim, json_output, plain, print_json
from yisou.documents import as_collection
from yisou.documents.columns import FIELDS, is_text
from yisou.errors import InputError
from yisou.library.keeping import Added
from yisou.library.sources import Preview, Query

app = typer.Typer()


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


@app.command()
def add(
    context: typer.Context,
    collection: CollectionName,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE...", help="Tables, JSON, DOCX, PDF, HTML, text, CDA, FHIR, zip archives, folders."
        ),
    ] = None,
    maps: Annotated[
        list[str] | None, _option("--map", "COLUMN=USE", "Read a column as a field, a section, extra or ignore.")
    ] = None,
    dry_run: Annotated[
        bool, _option("--dry-run", None, "Show how the input would be read, and store nothing.")
    ] = False,
    skip_bad: Annotated[
        bool, _option("--skip-bad", None, "Write bad rows to rejects.jsonl, and add the rest.")
    ] = False,
    rejects: Annotated[Path | None, _option("--rejects", "FILE", "As --skip-bad, with this new file.")] = None,
    part: Annotated[str | None, _option("--part", "N/M", "Add only the Nth of M disjoint shares.")] = None,
    sql: Annotated[str | None, _option("--sql", "QUERY", "Read this query's rows in place of files.")] = None,
    url: Annotated[str | None, _option("--url", "URL", "The database's SQLAlchemy URL. Else $YISOU_SQL_URL.")] = None,
    watermark: Annotated[
        str | None, _option("--watermark", "COLUMN", "Read on from this column's last value in the previous load.")
    ] = None,
    encoding: Encoding = None,
    selectors: Annotated[
        Path | None, _option("--selectors", "FILE", "CSS selectors for pages of another site.")
    ] = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Add documents: all of them or, on any error, none. The same id replaces."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    library, name, errors = open_library(context, data), as_collection(collection), Console(stderr=True)
    sources = _sources(files, sql, url, watermark)
    options: dict[str, Any] = {"encoding": encoding, "selectors": selectors, "columns": _columns(maps), "part": part}
    if dry_run:
        preview = library.preview(name, sources, **options)
        (print_json if as_json else _print_preview)(preview)
        if preview.problems:
            raise InputError(preview.problems[0])
        return
    rejects = rejects or (_unused_name() if skip_bad else None)
    columns = BarColumn(), TextColumn(f"{{task.completed:,}} {name}"), TimeElapsedColumn()
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("", total=None)
        added = library.add(
            name, sources, **options, rejects=rejects, progress=lambda done: bar.update(task, completed=done)
        )
    if as_json:
        print_json(added, **({"rejects": str(rejects)} if added.rejected else {}))
    else:
        _print_added(added, name, rejects)


def _sources(files: list[Path] | None, sql: str | None, url: str | None, watermark: str | None) -> list[Path] | Query:
    if bool(files) == bool(sql) or (files and (url or watermark)):
        raise InputError("give either files, or --sql QUERY with --url and perhaps --watermark")
    if files:
        return files
    if not (url := url or os.environ.get("YISOU_SQL_URL")):
        raise InputError("name the database with --url or $YISOU_SQL_URL")
    return Query(url, sql or "", watermark)


def _columns(maps: list[str] | None) -> dict[str, str]:
    pairs = [each.replace("＝", "=").rpartition("=") for each in maps or ()]
    if not all(column and use for column, _, use in pairs):
        raise InputError("write --map COLUMN=USE, as in --map 病情=text")
    return {column.strip(): use.strip() for column, _, use in pairs}


def _unused_name() -> Path:
    paths = (Path("rejects.jsonl" if number == 1 else f"rejects-{number}.jsonl") for number in count(1))
    return next(path for path in paths if not path.exists())


def _print_added(added: Added, name: str, rejects: Path | None) -> None:
    typer.echo(f"Added {counted(added.added, name)}" + (f", replaced {added.replaced:,}." if added.replaced else "."))
    if added.rejected:
        typer.echo(f"Rejected {added.rejected:,}: see {plain(rejects)}.")
    _print_passed_over(added.passed_over)
    if added.unread_schedules:
        typer.echo(f"Schedules not understood: {added.unread_schedules:,}. Their availability is shown as unknown.")
        for problem in added.schedule_problems:
            typer.echo(f"  {plain(problem)}")


def _print_passed_over(names: tuple[str, ...] | list[str]) -> None:
    if names:
        more = f" and {len(names) - 10:,} more" * (len(names) > 10)
        typer.echo(f"Passed over: {plain('; '.join(names[:10]))}{more}.")


def _print_preview(preview: Preview) -> None:
    for file in preview.files:
        typer.echo(f"{bold(file.source)}: {file.format}" + f", header in row {file.header_row}" * bool(file.header_row))
        for column, use in file.columns.items():
            typer.echo(
                f"  {plain(column)} → " + (f"text, under {plain(use)}" if is_text(use) and use != "text" else use)
            )
        for document in file.documents:
            values = ((field, getattr(document, field)) for field in FIELDS if field != "text")
            typer.echo("  " + dim("  ".join(f"{field}={value!s:.60}" for field, value in values if value is not None)))
            typer.echo(f"    {plain(document.text[:120])}" + "…" * (len(document.text) > 120))
    _print_passed_over(preview.passed_over)
    for problem in preview.problems[1:]:
        typer.echo(f"Problem: {plain(problem)}")
    typer.echo("Nothing was stored.")


@app.command()
def export(
    context: typer.Context,
    collection: CollectionName,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A .jsonl file. Else standard output.")] = None,
    data: Data = None,
) -> None:
    """Write a collection as the JSON Lines that `add` reads."""
    name = as_collection(collection)
    written = open_library(context, data).export(name, file or json_output())
    if file:
        typer.echo(f"Wrote {counted(written, name)} to {plain(file)}.")


@app.command()
def info(context: typer.Context, as_json: AsJson = False, data: Data = None) -> None:
    """Show what the data folder holds."""
    library = open_library(context, data)
    facts = library.info()
    if as_json:
        print_json(facts)
        return
    rows = {"folder": plain(facts.path)} | {name: f"{count:,}" for name, count in facts.documents.items()}
    if cluster := library.cluster:
        rows["cluster"] = plain(f"{cluster.name} at {', '.join(cluster.urls)}; the disk below is the folder's alone")
    rows |= {"concepts": f"{facts.concepts:,}", "disk": f"{facts.disk_bytes / 1e6:,.1f} MB"}
    for name, value in (rows | {"format": str(facts.format), "analyser": facts.stamp}).items():
        typer.echo(f"{name:14}{value}")
