"""Turns text into search terms, the same way for a product, a policy and a query."""

import unicodedata
from functools import lru_cache
from itertools import chain

import regex
import Stemmer

LONGEST_TERM = 40

# Scripts that are written without spaces are indexed character by character.
_WORD = regex.compile(
    r"(?V1)[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\w--[_\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+"
)
_POSSESSIVE = regex.compile(r"['’]s\b")
_CYRILLIC = regex.compile(r"\p{Cyrillic}")
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
# Snowball keeps the vowel that Russian drops in other forms: носок and носки, перчаток and перчатки.
_FLEETING_VOWEL = regex.compile(r"(?<=..[^аеиоуыэюя])[оеь](?=[кц]$)|(?<=.[аеиоуыэюя])[ей](?=[кц]$)")
_ENGLISH = Stemmer.Stemmer("english", 0)
_RUSSIAN = Stemmer.Stemmer("russian", 0)

_IRREGULAR = {
    "children": "child",
    "feet": "foot",
    "halves": "half",
    "hooves": "hoof",
    "knives": "knife",
    "leaves": "leaf",
    "loaves": "loaf",
    "men": "man",
    "mens": "man",
    "mice": "mouse",
    "scarves": "scarf",
    "shelves": "shelf",
    "teeth": "tooth",
    "women": "woman",
    "womens": "woman",
}
_EMPTY_WORDS = frozenset(
    _WORD.findall(
        "a an and any are as at be by do does for from have how i in is it its me my of on or some that the "
        "this to what with you your а в во вас вы для есть и из или к как ли мне на о от по с со у я"
    )
)


def fold(text: str) -> str:
    """One spelling for text that differs only in case, width, Latin accents or spacing."""
    text = text.casefold()
    if not text.isascii():
        text = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", text).casefold().replace("ё", "е").replace("ı", "i")
    return " ".join(text.split())


def stems(text: str) -> list[str]:
    """The distinct stems of the words that carry meaning, in order of first use."""
    return list(dict.fromkeys(chain.from_iterable(map(_stems_of, text.split()))))


@lru_cache(maxsize=50_000)
def _stems_of(chunk: str) -> tuple[str, ...]:
    words = _WORD.findall(_POSSESSIVE.sub("", fold(chunk)))
    return tuple(_stem(word[:LONGEST_TERM]) for word in words if word not in _EMPTY_WORDS)


def _stem(word: str) -> str:
    if word.isdigit():
        return word
    if _CYRILLIC.match(word):
        return _FLEETING_VOWEL.sub("", _RUSSIAN.stemWord(word))
    return str(_ENGLISH.stemWord(_IRREGULAR.get(word, word)))
