"""Reading English and Russian just well enough for keyword rules."""

import re

import Stemmer

_ENGLISH, _RUSSIAN = Stemmer.Stemmer("english"), Stemmer.Stemmer("russian")
_WORD = re.compile(r"\w+(?:['.]\w+)*")
_FILLER = re.compile(
    r"a|an|the|i|i'm|i'd|i'll|we|me|my|you|your|it|it's|its|them|they|this|that|these|those|one|ones|is|are|am|be"
    r"|do|does|can|could|would|will|have|has|got|any|some|something|anything|what|what's|which|there|to|of|for"
    r"|in|on|with|and|or|from|about|please|thanks|ok|okay|yes|hi|hello|hey|now|also|then|just|too|actually"
    r"|show|find|search|see|get|give|buy|want|need|like|look|looking|sell|carry|recommend|suggest|help|good"
    r"|items?|products?|things?|pairs?|size|colou?r"
    r"|я|мы|мне|меня|мо[йяюеи]|моей|вы|вас|у|а|и|или|в|во|на|из|с|к|о|об|про|по|для|ли|бы|же|да|ок|есть|что"
    r"|чем|как|это|эт(?:от|у|и|их|ого|ом|ой)|его|ее|их|он[аои]?|не[мей]|них|него|как(?:ой|ая|ое|ие|ую)|нибудь|то"
    r"|пожалуйста|спасибо|привет|здравствуйте|теперь|тоже|давай(?:те)?|покажи(?:те)?|найди(?:те)?|ищу|хочу"
    r"|нуж(?:ен|н[аоы])|купить|(?:посоветуй|порекомендуй|подбери|подскажи)(?:те)?|продаете|товар\w*"
    r"|размер\w*|цвет[ае]?"
)
_RUSSIAN_ENDING = "(?:ый|ой|ий|ая|ое|ую|ые|ого|ом|ых|ым|ому|ья|ье|ью|ьи|ьего|ьем|ьей|ьих|ьим)"
_PLACES = {
    0: f"first|1st|перв{_RUSSIAN_ENDING}",
    1: f"second|2nd|втор{_RUSSIAN_ENDING}",
    2: f"third|3rd|трет{_RUSSIAN_ENDING}",
    3: f"fourth|4th|четверт{_RUSSIAN_ENDING}",
    4: f"fifth|5th|пят{_RUSSIAN_ENDING}",
    5: f"sixth|6th|шест{_RUSSIAN_ENDING}",
    -1: "last|последн(?:ий|яя|ее|юю|ие|его|ем|ей|их|им)",
}
PLACE = rf"\b(?:{'|'.join(_PLACES.values())})\b"
_NUMERALS = (
    "zero one two three four five six seven eight nine ten",
    "ноль один два три четыре пять шесть семь восемь девять десять",
    "нуль одну две",
)
_COUNTS = {word: n for numerals in _NUMERALS for n, word in enumerate(numerals.split())}
COUNT = rf"(?:-?\d{{1,9}}(?:\.\d+)?|{'|'.join(_COUNTS)})\b"
SIZE = re.compile(r"x*[sl]|m|\dxl|\d+(?:\.\d)?")
_SIZE_NAMES = {"small": "s", "medium": "m", "large": "l", "xlarge": "xl", "м": "m", "л": "l"}


def plain(text: str) -> str:
    """The form that keywords are matched against: lower case, single spaces, `'` and `е`."""
    return " ".join(text.lower().replace("’", "'").replace("ё", "е").split())


def content_words(text: str) -> list[str]:
    """The words that could name a product."""
    return [word for word in _WORD.findall(plain(text)) if not _FILLER.fullmatch(word)]


def stems(text: str) -> set[str]:
    """Equal for a word's plural and cases, and for a size's name and letter."""
    words = _WORD.findall(re.sub(r"\b(?:extra|x)[ -]large", "xl", plain(text)))
    return {
        _SIZE_NAMES.get(word) or (_ENGLISH if word.isascii() else _RUSSIAN).stemWord(word) for word in words
    }


def places(text: str) -> list[int]:
    """The list indexes that "second", "last" and the like point at, in the order said."""
    return [
        index
        for word in re.findall(PLACE, text)
        for index, pattern in _PLACES.items()
        if re.fullmatch(pattern, word)
    ]


def count(word: str) -> float:
    """The number that a match of `COUNT` stands for. One that is no quantity is the tool's to refuse."""
    if word in _COUNTS:
        return _COUNTS[word]
    return float(word) if "." in word else int(word)


def without(pattern: str, text: str) -> str:
    return re.sub(pattern, " ", text)
