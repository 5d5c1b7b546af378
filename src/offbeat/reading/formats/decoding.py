"""Bytes to text. chardet names the encoding, and a file that leaves it in doubt is refused."""

import io
import re
from codecs import BOM_UTF8
from itertools import filterfalse, islice

from offbeat.reading.formats.grid import line_error
from offbeat.text.messages import Message, Text
from offbeat.text.wording import with_options

MOST_ACCENTED = 2000  # cells that are not plain ASCII: about as many as chardet weighs
_ACCENTED = re.compile(rb"[\w ]{0,20}[\x80-\xff][^\t\n,;]*[\t\n,;]?")
_START = re.compile(rb"(?s).{0,600}[\s,;]|")  # more plain text than this outweighs a few accents
_SAMPLE = 1 << 16  # bytes
_CLOSE = 0.75  # of the best score; chardet is often wrong where a rival comes nearer


def decode(content: bytes, given: str | None) -> tuple[str, tuple[Text, ...]]:
    """Give the text, and a note if its encoding is a guess."""
    encoding = given or encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        problem = Message("is not {encoding} text. Check {--encoding}.", encoding=encoding)
        if not given:
            problem = Message(
                "is not text in {encoding}, and no other encoding clearly fits. Mend the line, or "
                "give {--encoding}, such as cp1252 for Western Europe.",
                encoding=encoding,
            )
        raise line_error(len(re.findall("\r\n?|\n", before)) + 1, problem) from None
    return text, () if given or text.isascii() else encoding_note(encoding)


def encoding_note(encoding: str) -> tuple[Text, ...]:
    is_guess = not encoding.lower().startswith("utf")
    return (with_options(f"Read the text as {encoding}", "encoding"),) * is_guess


def encoding_of(content: bytes) -> str:
    """Give chardet's answer if it is clear. Other text is held to UTF-8, to name the bad line."""
    from chardet import EncodingEra, detect_all

    # chardet weighs only the start of what it is given, and a table's accents can be few and late.
    lines = () if content.isascii() else filterfalse(bytes.isascii, io.BytesIO(content))
    found = (cell[0] for line in lines for cell in _ACCENTED.finditer(line))
    cells = list(islice(found, MOST_ACCENTED))
    start, sample = _START.findall(content[:1000])[0], content[:_SAMPLE]
    is_wide = re.search(rb"\0[\r\n]|[\r\n]\0", sample)  # UTF-16 cannot be cut into cells
    if start != content and not is_wide:
        sample = b"".join([start, *cells, b"\n"])
    # With the encodings of DOS and old Macs to choose from, it misreads many Western files.
    best, *others = detect_all(
        sample, ignore_threshold=True, encoding_era=EncodingEra.MODERN_WEB, no_match_encoding=None
    )
    name = best["encoding"] or "UTF-8"
    if name.lower().startswith("utf"):
        return name
    close = (one["encoding"] for one in others if one["confidence"] > _CLOSE * best["confidence"])
    readings = {sample.decode(one or name, "replace") for one in (name, *close)}
    is_clear = len(readings) == 1 or name == "Windows-1252"  # which wins ties, as the commonest
    return name if is_clear and not _is_marred(content, cells) else "UTF-8"


def _is_marred(content: bytes, cells: list[bytes]) -> bool:
    """One bad byte makes chardet rule UTF-8 out, though any other reading garbles the rest."""
    bad = sum("\ufffd" in cell.decode(errors="replace") for cell in cells)
    return content.startswith(BOM_UTF8) or 0 < 2 * bad <= len(cells)
