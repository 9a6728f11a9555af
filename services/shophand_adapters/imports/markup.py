"""Reads XML an element at a time, within fixed memory."""

import codecs
from collections.abc import Iterator
from typing import IO, TypeAlias

from lxml import etree

from shophand.errors import SetupError
from shophand_adapters.imports import limits

Element: TypeAlias = etree._Element

_BLOCK = 64 * 1024
_ENTITIES = "The file declares XML entities, which can expand without bound. Remove its <!DOCTYPE>."


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def elements(file: IO[bytes], *names: str, encoding: str | None = None) -> Iterator[Element]:
    """The elements with these names, in any namespace. Each is valid only until the next is asked for."""
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{name}" for name in names],
        encoding=encoding and codecs.lookup(encoding).name,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    # Shop plug-ins often print blank lines before the declaration. Line numbers must still count them.
    head = file.read(_BLOCK)
    block = head.lstrip()
    block = block.replace(b"?>", b"?>" + head[: -len(block)], 1) if block.startswith(b"<?xml") else head
    checked, held = False, 0
    try:
        while block:
            parser.feed(block)
            held += len(block)
            last = None
            for _, element in parser.read_events():
                assert isinstance(element, Element)
                if not checked:
                    _refuse_entities(element)
                checked, held, last = True, 0, element
                yield element
            if last is not None:
                last.clear()
                _drop_earlier(last)
            if held > limits.ROW_SIZE:
                raise SetupError(f"No <{names[0]}> ends within the limit of {limits.ROW_SIZE:,} bytes.")
            block = file.read(_BLOCK)
        parser.close()
    except etree.XMLSyntaxError as error:
        if "amplification" in error.msg or "entity reference loop" in error.msg:
            raise SetupError(_ENTITIES) from None
        if error.code == etree.ErrorTypes.ERR_INVALID_ENCODING:  # type: ignore[attr-defined]
            raise UnicodeError from None
        raise SetupError(f"The XML is broken or cut short: {error.msg[:200]}.") from None


def _drop_earlier(element: Element) -> None:
    while (parent := element.getparent()) is not None:
        del parent[: parent.index(element)]
        element = parent


def _refuse_entities(element: Element) -> None:
    declared = element.getroottree().docinfo.internalDTD
    if declared is not None and declared.entities():  # type: ignore[attr-defined]
        raise SetupError(_ENTITIES)
