"""Reads the cells that are not prices: text, yes or no, stock, codes and dates."""

import html
import re
import unicodedata
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import TypeVar

from dateutil import parser
from selectolax.lexbor import LexborHTMLParser

from shophand.backend.catalog import Availability
from shophand.fencing import visible
from shophand_adapters.imports.rows import BadRow, Number, shown

T = TypeVar("T")

_TAG = re.compile(r"</[a-z]|<(?:!--|(?:br|hr|p|li|img|div|span|meta|script|style)\b)", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{2,8};")
_BLOCKS = "p,div,br,hr,li,tr,ul,ol,dt,dd,table,section,blockquote,h1,h2,h3,h4,h5,h6"
_COUNT = re.compile(
    r"'?([+-]?(?:\d{1,9}|[1-9]\d{0,2}(?:[\s.,'’]\d{3}){1,2}))(?:[.,]0+)?(?:\s*[^\W\d]{1,6}\.?)?"
)
_TWO_NUMBERS = re.compile(r"(\d\d?)[/-](\d\d?)[/-]\d")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")


@lru_cache(maxsize=2048)
def _fold(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold().replace("ı", "i"))
    return "".join(letter for letter in letters if letter.isalnum())


def fold(word: str) -> str:
    """A column name or a keyword, without its case, accents, spaces and punctuation."""
    return _fold(word[:100])


def _words(meaning: T, spellings: str) -> dict[str, T]:
    return {fold(word): meaning for word in spellings.split("|")}


_YES = "1|true|yes|y|x|on|да|истина|evet|doğru|ja|wahr|oui|vrai|sí|verdadero"
_NO = "0|false|no|n|off|нет|ложь|hayır|yanlış|nein|falsch|non|faux|falso"
_SWITCH = _words(
    True, f"{_YES}|active|published|publish|enabled|live|активен|aktif|aktiv|actif|activo|continue|notify"
) | _words(False, f"{_NO}|draft|archived|unlisted|private|pending|inactive|disabled|hidden|deny|черновик")
_AVAILABILITY: dict[str, Availability] = {
    **_words("in_stock", f"{_YES}|in stock|available|limited availability|в наличии|есть|stokta|var"),
    **_words("in_stock", "auf Lager|vorrätig|lieferbar|en stock|disponible"),
    **_words("backorder", "backorder|on backorder|preorder|available for order|build to order|под заказ"),
    **_words("out_of_stock", f"{_NO}|out of stock|sold out|discontinued|нет в наличии|tükendi|yok"),
    **_words("out_of_stock", "ausverkauft|épuisé|rupture de stock|agotado"),
}
_TOTALS = _words(True, "total|totals|subtotal|grand total|sum|итого|всего|toplam|summe|gesamt")


def _keyword(cell: str) -> str:
    return fold(re.sub(r"(?<=^\d)[.,]0+$", "", cell))


@lru_cache(maxsize=256)
def switch(cell: str) -> bool | None:
    """Yes or no, however it is spelled; None for anything else. WooCommerce marks a draft with -1."""
    return False if re.match(r"'?[-−(]1|1-", cell) else _SWITCH.get(_keyword(cell))


@lru_cache(maxsize=256)
def availability(cell: str) -> Availability | None:
    return _AVAILABILITY.get(_keyword(cell))


@lru_cache(maxsize=1024, typed=True)
def count(cell: str) -> int | None:
    """A whole number, such as `12`, `1,200`, `12.0` or `12 pcs`; None for anything else."""
    found = _COUNT.fullmatch(cell.replace("−", "-"))
    if not found or (isinstance(cell, Number) and "." in cell):
        return None
    return int(re.sub(r"[^\d-]", "", found[1]))


def code(cell: str) -> str:
    """A SKU or id, without the marks that keep a spreadsheet from reading it as a number."""
    if cell.startswith('="') and cell.endswith('"'):
        return cell[2:-1]
    return cell.removeprefix("'")


def is_rounded(cell: str) -> bool:
    """Whether a spreadsheet has turned a long code into something like 9.00E+16."""
    return "E+" in cell and bool(_ROUNDED.fullmatch(cell))


def line_of(cell: str) -> str:
    """A name on one line. Exports put an apostrophe before text that could be taken for a formula."""
    if cell[:2] in ("'=", "'+", "'-", "'@"):
        cell = cell[1:]
    return prose(cell).replace("\n", " ")


def is_total(name: str) -> bool:
    """Whether this is the label of a sum that someone added below the rows."""
    return len(name) < 14 and fold(name) in _TOTALS


def prose(cell: str) -> str:
    """A description as plain text, a line for each paragraph."""
    if cell.isascii() and cell.isprintable() and "<" not in cell and "&" not in cell:
        return " ".join(cell.split()) if "  " in cell else cell.strip()
    if _TAG.search(cell):
        page = LexborHTMLParser(" ".join(cell.split()) if "</p>" in cell else cell)
        page.strip_tags(["script", "style"])
        for node in page.css(f"{_BLOCKS},td,th"):
            gap = " " if node.tag in ("td", "th") else "\n"
            node.insert_before(gap)
            node.insert_after(gap)
        cell = page.text()
    else:
        cell = unescaped(cell)
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFC", cell).splitlines())
    return "\n".join(
        filter(None, (line if line.isascii() and line.isprintable() else visible(line) for line in lines))
    )


def unescaped(text: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(found[0]), text) if "&" in text else text


def serial_date(days: float) -> str:
    """The ISO form of a date as spreadsheets store it."""
    moment = datetime.fromisoformat("1899-12-30") + timedelta(seconds=round(days * 86400))
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def day_comes_first(cell: str) -> bool | None:
    """What a date such as 25/03/2027 proves about the others in its file."""
    if (parts := _TWO_NUMBERS.match(cell)) and (int(parts[1]) > 12) != (int(parts[2]) > 12):
        return int(parts[1]) > 12
    return None


@lru_cache(maxsize=256)
def moments(cell: str, zone: tzinfo | None, *, end: bool, day_first: bool | None) -> tuple[datetime, ...]:
    """Every moment that a date can mean: two for 01/02/2027 if the order is not known. A bare day runs to its `end`."""
    text = code(cell)[:60]
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        text = serial_date(float(text))
    # A year first is always followed by the month, and dots always put the day first.
    orders = [False] if text[:4].isdecimal() else [True] if "." in text[:3] else [False, True]
    if len(orders) > 1 and day_first is not None:
        orders = [day_first]
    start = datetime.combine(date.min, time.min)
    rest_of_day = timedelta(days=end and ":" not in text)
    try:
        found = {parser.parse(text, default=start, dayfirst=order) for order in orders}
    except (ValueError, OverflowError):
        found = set()
    if not found or any(not 1970 <= moment.year < 3000 for moment in found):
        raise BadRow(f"{shown(cell)} is not a date; write it as 2027-01-31")
    return tuple(sorted(moment.replace(tzinfo=moment.tzinfo or zone) + rest_of_day for moment in found))
