"""Whether the person really said it. The extractor's word is never taken for that."""

from collections.abc import Iterable

import regex

from shophand.errors import Refusal
from shophand.fencing import clean
from shophand.words import fold, stems

_NOT_A_WORD = regex.compile(r"\W+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
_NUMBER = regex.compile(r"\d+")
_ROOT = 5


def roots(text: str) -> set[str]:
    """Coarser than stems, so that "allergic" supports "allergy"."""
    return {stem[:_ROOT] for stem in stems(text)}


def check_quote(quote: str, message: str) -> None:
    """It must be whole words of the message, in order; case and punctuation may differ. Raises `Refusal`."""
    if not stems(quote) or _words(quote) not in _words(message):
        raise Refusal("unquoted", "The person did not say these words.")


def check_value(key: str, value: str, quote: str, message: str, known: Iterable[str]) -> None:
    """A real quote must not carry an invented value. `known` are the values that it may build on."""
    stated, background = roots(value), " ".join([message, *known])
    # The key only names the subject: in `shoe_size`, "shoe size 43" needs no more than "I'm a 43".
    claimed = stated - roots(key.replace("_", " ")) or stated
    if (
        not claimed & roots(quote)
        or len(claimed & roots(background)) * 2 < len(claimed)
        or not set(_NUMBER.findall(value)) <= set(_NUMBER.findall(background))
    ):
        raise Refusal("unsupported", "The person's words do not support this value.")


def _words(text: str) -> str:
    spaced = _UNSPACED.sub(r" \g<0> ", fold(clean(text, len(text))))
    return _NOT_A_WORD.sub(" ", f" {spaced} ")
