"""The one check on all text that memory stores: no card, credential, identity number or contact detail."""

import unicodedata

import regex

from shophand.errors import Refusal
from shophand.fencing import visible

_CURRENCY = r"(?:\p{Sc}|usd\b|eur\b|rub\b|dollars?\b|euros?\b|yen\b|руб|р\.)"
_AMOUNT = r"(?:\d{1,3}(?:[ ,.]\d{3}){1,2}|\d{1,7})(?:[.,]\d\d)?"
_SUM = rf"{_AMOUNT}(?: ?[-–] ?{_AMOUNT})?"
# Long runs of digits that a shopper has good reason to state. Each must be the whole run.
_HARMLESS = regex.compile(
    rf"(?<![\d+][ .()/–-]{{0,2}})(?:\p{{Sc}} ?{_SUM}|{_SUM} ?(?={_CURRENCY})"
    r"|(?:19|20)\d\d-[01]\d-[0-3]\d|[0-3]?\d[./][0-3]?\d[./](?:19|20)\d\d|\d{1,4}000 ?[-–] ?\d{1,4}000"
    r"|\d{2,3}(?:[-/ ]\d{2,3}){1,2} ?(?=cm\b|mm\b|см\b|мм\b))(?![ .()/–-]{0,2}\d)"
)
_BETWEEN = r"[ ._()/\p{Pd}]{0,3}"
_STREET = r"(?:street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|terrace|crescent|highway)"
_FOLLOWED_BY_A_NUMBER = r"\b[^.;\d]{0,25}\d"

_REFUSED = {
    "a card or account number": (
        rf"(?:\d{_BETWEEN}){{13}}|\b[a-z]{{2}}\d\d ?[a-z]{{4}}(?: ?\d){{6}}"
        rf"|\b(?:cvv2?|cvc2?|iban|sort code|(?:card|account|routing) (?:number|no|ending|ends)"
        rf"|номер (?:карт|сч[её]т)\w*){_FOLLOWED_BY_A_NUMBER}"
    ),
    "a credential": (
        r"\b(?:pass(?:word|code|phrase|wd)s?(?! (?:manager|book))|парол\w*|(?:api|secret|private|access) (?:key|token)"
        r"|(?:seed|recovery) phrase|security answer|кодовое слово)\b"
        rf"|\b(?:pin(?: code| number| is|:)|pin(?= \d{{4}})|otp|(?:security|verification|door|login|2fa) code"
        rf"|пин(?:-код)?|код (?:из|подтверждения|домофона)){_FOLLOWED_BY_A_NUMBER}"
        r"|\bpin: ?\d|\b(?:sk|pk|ghp|xox\w)[ -][\w -]{4,}\d|\beyj\w{8}|\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20}"
    ),
    "an identity number": (
        r"\b(?:ssn|social security|national insurance|driver'?s licen[cs]e|(?:tax|national|personal) id"
        r"|(?:id|licen[cs]e|insurance) number|паспорт\w*|снилс|инн|полис)\b[^.;\d]{0,25}(?:\d[ -]?){4}"
        r"|\bpassport\b[^.;\d]{0,25}(?:\d[ -]?){5}|\b[a-z]{2} ?\d\d ?\d\d ?\d\d ?[a-d]\b"
    ),
    "contact details": (
        r"[\w.+-]{1,64} ?(?:@|\(at\)|\[at\]) ?[\w-]{1,63}\.\p{L}{2}|(?<!\w)@[a-z]\w{2}"
        r"|\bat [\w-]{1,63} dot \p{L}{2}|\b(?:t\.me|wa\.me)/"
        rf"|(?:\d{_BETWEEN}){{9}}|\d{{7}}|\+(?:\d{_BETWEEN}){{7}}|\b\d{{3}}-(?:\d{{4}}|\d\d-\d\d)\b"
        rf"|\b\d{{1,5}}[a-z]?,? (?:(?!(?:for|in|on|of|and|or|mm|cm|inch)\b)[\w'.]{{1,20}} ){{1,3}}{_STREET}\b"
        r"(?! (?:bike|shoe|run|tire|tyre|trip|wear))"
        r"|\b(?:(?:zip|post(?:al)?) ?code|p\.? ?o\.? box|(?:my|home|delivery|shipping) address|мой адрес)"
        rf"{_FOLLOWED_BY_A_NUMBER}"
        r"|\b(?:ул\.|улиц[аеу]|проспект\w?|пр-т|переул\w+|шоссе) ?(?!(?:и|в|на|до|при|размер)\b)[\w.-]{2,30}"
        r",? (?:д\.? ?|дом )?\d|\bкв\. ?\d"
    ),
}
_PATTERNS = {what: regex.compile(pattern) for what, pattern in _REFUSED.items()}


def screen(*texts: str) -> None:
    """Raises `Refusal`, which names the kind of thing found and never repeats it."""
    for text in texts:
        plain = unicodedata.normalize("NFKC", visible(text)).casefold().replace("_", " ").replace("’", "'")
        plain = _HARMLESS.sub(" # ", " ".join(plain.split()))
        for what, pattern in _PATTERNS.items():
            if pattern.search(plain):
                raise Refusal(
                    "sensitive", f"This looks like {what}, which is never remembered. Leave it out."
                )
