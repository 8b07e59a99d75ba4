"""Opens a text file in whichever of the encodings of Chinese hospitals it has."""

import io
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from functools import partial
from itertools import chain

from yisou.documents.archives import File, open_file
from yisou.errors import InputError

LONGEST_LINE = 1 << 24
_ENCODINGS = ["utf_8", "gb18030", "utf_16"]
_SAMPLE_BYTES = 1 << 20


def read_lines(path: File, encoding: str | None = None, longest: int = LONGEST_LINE) -> Iterator[str]:
    """The file's lines with their line ends, read as they are needed."""
    try:
        with open_file(path) as raw, io.TextIOWrapper(raw, encoding or _encoding_of(path), newline="") as file:
            lines = iter(partial(file.readline, longest + 1), "")
            for number, line in enumerate(chain([next(lines, "")], lines)):
                if len(line) > longest:
                    raise InputError(f"{path}: a line is longer than {longest:,} characters")
                yield line if number else line.removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{path}: {error}; name the file's encoding with --encoding") from None


def read_text(path: File, encoding: str | None, longest: int) -> str:
    text = io.StringIO()
    for line in read_lines(path, encoding, longest):
        text.write(line)
        if text.tell() > longest:
            raise InputError(f"{path}: the file is longer than {longest:,} characters")
    return text.getvalue()


def _encoding_of(path: File) -> str:
    from charset_normalizer import from_bytes

    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
        # To the end of a line, as half a character is valid in no encoding.
        sample += file.readline(3 * LONGEST_LINE)
    if sample.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "utf_16"
    # Most UTF-8 is also valid GBK, and the library's own ranking takes some short or repetitive texts for that.
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1)
    best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if best is None:
        raise UnicodeError("it is not text in UTF-8, GBK or UTF-16")
    return best.encoding
