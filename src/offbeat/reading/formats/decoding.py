"""Bytes to text. chardet names the encoding, and a file that leaves it in doubt is refused."""

import re
from codecs import BOM_UTF8

from offbeat.errors import InputError
from offbeat.reading.formats.grid import line_error
from offbeat.text.messages import Message, Text
from offbeat.text.wording import with_options

_LEAD = 600  # bytes before the first accent. More plain text than this outweighs a few accents
_CLOSE = 0.75  # of the best score; chardet is often wrong where a rival comes nearer


def decode(content: bytes, given: str | None) -> tuple[str, tuple[Text, ...]]:
    """Give the text, and a note if its encoding is a guess."""
    encoding = given or encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        problem = Message("is not text in {name}. Mend it, or give {--encoding}.", name=encoding)
        raise line_error(len(re.findall("\r\n?|\n", before)) + 1, problem) from None
    return text, () if given or text.isascii() else encoding_note(encoding)


def encoding_note(encoding: str) -> tuple[Text, ...]:
    is_guess = not encoding.lower().startswith("utf")
    return (with_options(f"Read the text as {encoding}", "encoding"),) * is_guess


def encoding_of(content: bytes) -> str:
    from chardet import EncodingEra, detect_all

    # chardet scores only the start of what it is given, and a table's first accent can come late.
    accent = None if content.isascii() else re.search(rb"[\x80-\xff]", content)
    content = content[max(accent.start() // 4 * 4 - _LEAD, 0) :] if accent else content
    best, *others = detect_all(
        content,
        ignore_threshold=True,
        max_bytes=len(content) + 1,
        encoding_era=EncodingEra.MODERN_WEB,  # DOS's and old Macs' would spoil many Western files
        include_encodings=["utf-8-sig"] if content.startswith(BOM_UTF8) else None,
        no_match_encoding=None,
    )
    name = best["encoding"] or "UTF-8"
    # A lone é or £ fits many encodings, and chardet then rightly takes the commonest.
    for other in others if name != "Windows-1252" else ():
        rival, is_close = (
            other["encoding"] or name,
            other["confidence"] > _CLOSE * best["confidence"],
        )
        if is_close and content.decode(rival, "replace") != content.decode(name, "replace"):
            template = "Its encoding may be {name} or {rival}. Give the right one to {--encoding}."
            raise InputError(Message(template, name=name, rival=rival))
    return name
