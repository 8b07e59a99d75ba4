"""Reads plain text, HTML and XML."""

import csv
from collections.abc import Iterator
from itertools import islice

from yisou.documents.archives import File
from yisou.documents.excel_xml import WORKBOOK, excel_grids
from yisou.documents.fields import LONGEST_TEXT
from yisou.documents.forms import form_batches, grid_batches, note_batch
from yisou.documents.markup import LONGEST_MARKUP, html_blocks, local_name, parse_xml
from yisou.documents.reading import Batch, Reading, one_document
from yisou.documents.rows import TITLE_ROWS, find_header
from yisou.documents.tables import csv_batches
from yisou.documents.text_files import read_lines, read_text
from yisou.errors import InputError


def text_batches(file: File, reading: Reading) -> Iterator[Batch]:
    if _is_table(list(islice(read_lines(file, reading.encoding, LONGEST_TEXT), TITLE_ROWS)), reading):
        yield from csv_batches(file, reading)
        return
    text = read_text(file, reading.encoding, LONGEST_TEXT)
    if "\0" in text.rstrip("\0"):
        raise InputError(f"{file}: not text; if it is, name its encoding with --encoding")
    yield note_batch(text, file, "text", reading)


def _is_table(head: list[str], reading: Reading) -> bool:
    """Databases and Excel export tables as .txt. Unlike a form at the head of a note, their rows go on."""

    def score(names: list[str]) -> int:
        return known if len(names) > 1 and (known := reading.header_score(names)) > len(names) / 2 else 0

    # Not the full-width comma, at which any prose has cells.
    if not (found := find_header(head, score, ",\t;|")):
        return False
    skipped, separator = found
    header, *rows = filter(None, csv.reader(head[skipped:], delimiter=separator, skipinitialspace=True))
    full = sum(len(row) > len(header) / 2 for row in rows)
    return full > len(rows) / 2 and (full > 1 or not "".join(head[:skipped]).strip())


def html_batches(file: File, reading: Reading) -> Iterator[Batch]:
    blocks = html_blocks(read_text(file, reading.encoding, LONGEST_MARKUP), file)
    for batch in form_batches(blocks, file, "HTML", reading):
        if batch.single and (reading.collection == "consultations" or reading.selectors):
            yield _saved_page(file, reading)
        elif batch.single and reading.collection is None:
            try:
                yield _saved_page(file, reading)
            except InputError:
                yield batch
        else:
            yield batch


def _saved_page(file: File, reading: Reading) -> Batch:
    from yisou.documents.pages import page_row, read_sites

    return one_document(file, "saved page", page_row(file, read_sites(reading.selectors), reading.encoding))


def xml_batches(file: File, reading: Reading) -> Iterator[Batch]:
    from yisou.documents.cda import cda_row

    root = parse_xml(read_text(file, reading.encoding, LONGEST_MARKUP), file)
    if local_name(root) == "ClinicalDocument":
        yield one_document(file, "CDA", cda_row(root, file, reading))
    elif root.tag == WORKBOOK:
        yield from grid_batches(excel_grids(root), file, "workbook", reading)
    else:
        raise InputError(f"{file}: XML is read as a CDA ClinicalDocument, and this is a {local_name(root)[:40]}")


def markup_table_batches(file: File, reading: Reading) -> Iterator[Batch]:
    """A table in HTML or in Excel 2003's XML, which hospital systems export under the name .xls."""
    markup = read_text(file, reading.encoding, LONGEST_MARKUP)
    if "<Workbook" in (head := markup[:2000]) or "<ss:Workbook" in head:
        return xml_batches(file, reading)
    return grid_batches([each for each in html_blocks(markup, file) if isinstance(each, list)], file, "HTML", reading)
