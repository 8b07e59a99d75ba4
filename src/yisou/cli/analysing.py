"""`yisou analyze`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from yisou.cli.options import AsJson, Data, Encoding, open_library
from yisou.cli.output import bold, dim, plain, print_json
from yisou.documents import read_documents, to_document
from yisou.documents.values import written_age
from yisou.errors import InputError
from yisou.language import Analysis, Mention

app = typer.Typer()


def _count(name: str, meaning: str) -> Any:
    return typer.Option(name, metavar="N", min=0, show_default=False, help=meaning)


@app.command()
def analyze(
    context: typer.Context,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Anything that `add` reads.")] = None,
    text: Annotated[str | None, typer.Option("--text", help="A text, in place of a file.")] = None,
    words: Annotated[bool, typer.Option("--words", help="Add the words, with their parts of speech.")] = False,
    segmentations: Annotated[int, _count("--segmentations", "Add the N shortest segmentations of each sentence.")] = 0,
    keywords: Annotated[int, _count("--keywords", "Add N keywords.")] = 0,
    summary: Annotated[int, _count("--summary", "Add a summary of N sentences.")] = 0,
    parse: Annotated[bool, typer.Option("--parse", help="Add the dependency trees. Needs the parse extra.")] = False,
    encoding: Encoding = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Show what is understood of a text. Nothing is stored."""
    if bool(files) == (text is not None):
        raise InputError("give either a file or --text")
    library = open_library(context, data)
    placed = read_documents(files, encoding) if files else [("", to_document({"text": text}, "--text", "text"))]
    for _, document in placed:
        asked: dict[str, Any] = {}
        if words or segmentations or keywords or summary or parse:
            prose = library.prose(document.text, document.date)
            analysis = prose.analysis
            asked |= {"words": prose.words()} if words or parse else {}
            asked |= {"segmentations": prose.segmentations(segmentations)} if segmentations else {}
            asked |= {"keywords": prose.keywords(keywords)} if keywords else {}
            asked |= {"summary": prose.summary(summary)} if summary else {}
            asked |= {"dependencies": prose.dependencies()} if parse else {}
        else:
            analysis = library.analyze(document.text, document.date)
        if as_json:
            print_json(analysis.to_dict() | asked, id=document.id)
        else:
            typer.echo(bold(document.id))
            _show(analysis)
            _show_prose(asked)


def _show(analysis: Analysis) -> None:
    mentions, person = analysis.mentions, analysis.person
    if known := [each for each in (person.sex, written_age(person.age), person.age_group) if each]:
        typer.echo(f"Patient: {' '.join(known)}")
    _table(
        ("at", "text", "type", "concept", "assertion", "section", "details"),
        [
            (each.start, each.text, each.type, each.concept, _assertion(each), each.section, _details(each))
            for each in mentions
        ],
    )
    _table(
        ("at", "result", "test", "value", "flag"),
        [
            (
                each.start,
                each.text,
                each.concept,
                "" if each.value is None else f"{each.comparator or ''}{each.value:g} {each.unit}",
                each.flag or "",
            )
            for each in analysis.measurements
        ],
    )
    _table(
        ("from", "relation", "to", "weight", "cue"),
        [
            (mentions[each.head].text, each.type, mentions[each.tail].text, each.weight, each.cue)
            for each in analysis.relations
        ],
    )


def _show_prose(asked: dict[str, Any]) -> None:
    if words := asked.get("words", []):
        typer.echo("Words: " + " ".join(plain(each.text) + dim(f"/{each.pos}") for each in words))
    for sentence in asked.get("segmentations", ()):
        typer.echo(f"Segmentations at {sentence.start}:")
        for path in sentence.paths:
            typer.echo(f"{len(path):>4}  {plain(' / '.join(path))}")
    if "keywords" in asked:
        typer.echo("Keywords: " + " ".join(plain(each.word) for each in asked["keywords"]))
    if "summary" in asked:
        typer.echo("Summary:")
        for sentence in asked["summary"]:
            typer.echo(f"  {plain(sentence.text)}  {dim(sentence.section)}".rstrip())
    _table(
        ("#", "word", "relation", "head"),
        [
            (
                each.word,
                words[each.word].text,
                each.label,
                "" if each.head is None else f"{each.head} {words[each.head].text}",
            )
            for each in asked.get("dependencies", ())
        ],
    )


def _table(header: tuple[str, ...], rows: list[tuple[object, ...]]) -> None:
    """Not Rich's table, which cuts off a long name and takes longer than the analysis."""
    from rich.cells import cell_len

    if not rows:
        return
    cells = [[*map(plain, row)] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    heading, *lines = (
        "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in cells
    )
    typer.echo("\n".join([bold(heading), *lines, ""]))


def _assertion(mention: Mention) -> str:
    cue = f" ({mention.cue})" if mention.cue else ""
    past = f", past ({mention.history_cue})" if mention.historical else ""
    return mention.assertion + cue + past + ", of a relative" * (mention.relative and mention.assertion != "family")


def _details(mention: Mention) -> str:
    taken = mention.medication.to_dict().values() if mention.medication else ()
    timing = (mention.timing.text, mention.timing.onset) if mention.timing else ()
    return " ".join(dict.fromkeys(each for each in (*mention.qualifiers, *timing, *taken) if each))
