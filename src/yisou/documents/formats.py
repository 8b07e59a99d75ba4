"""Chooses the reader for a file. A reader's module is imported only when a file needs it."""

from collections.abc import Iterator
from importlib import import_module

from yisou.documents.archives import File
from yisou.documents.reading import Batch, Reading
from yisou.errors import InputError

_READERS = {
    suffix: reader
    for reader, suffixes in {
        "json_files.json_lines_batches": ".jsonl .ndjson",
        "json_files.json_batches": ".json",
        "tables.csv_batches": ".csv .tsv",
        "tables.workbook_batches": ".xlsx .xlsm .xls .ods",
        "parquet.parquet_batches": ".parquet",
        "notes.text_batches": ".txt .md",
        "notes.html_batches": ".html .htm",
        "notes.xml_batches": ".xml",
        "word.word_batches": ".docx",
        "pdf.pdf_batches": ".pdf",
    }.items()
    for suffix in suffixes.split()
}
SUFFIXES = (*_READERS, ".zip")


def check_suffix(file: File) -> None:
    if file.suffix.lower() not in SUFFIXES:
        hint = "; save it as .docx" * (file.suffix.lower() in (".doc", ".wps", ".rtf"))
        raise InputError(f"{file}: not a kind of file that can be added ({' '.join(SUFFIXES)}){hint}")


def read_batches(file: File, reading: Reading) -> Iterator[Batch]:
    module, _, name = _READERS[file.suffix.lower()].partition(".")
    yield from getattr(import_module(f"yisou.documents.{module}"), name)(file, reading)
