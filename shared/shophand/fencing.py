"""The one sanitiser for text that we did not write: listings, reviews, policies, pages, memory, the model."""

import regex

_INVISIBLE = regex.compile(
    # Persian, Indic scripts and emoji need their joiners and the emoji selector. Those stay, one at a
    # time and only beside such text; every other invisible character goes.
    r"(?V1)(?:(?<=[\p{Arabic}\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Gujarati}\p{Oriya}\p{Tamil}\p{Telugu}"
    r"\p{Kannada}\p{Malayalam}\p{Sinhala}\p{Extended_Pictographic}\p{Emoji_Modifier}--\p{Cf}]\ufe0f?)"
    r"[\u200c\u200d]|(?<=\p{Emoji})\ufe0f)(*SKIP)(*FAIL)"
    r"|[[\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]--[\n\t]]"
)
# Without an opening bracket there is no tag and no fence marker. "<5 kg" and "< $20" keep theirs.
_TAG_OPENER = regex.compile(r"[<＜﹤](?! ?[\d\p{Sc}])")
_ROLE = regex.compile(
    r'(?im)(?<=(?:^|[.!?>"\p{Zl}\p{Zp}])[^\w\n]{0,8})(human|assistant|system|user)[^\S\n]{0,8}[:：]'
)
# Looking from each colon backwards is many times faster than trying each letter as the start of a role.
_NEAR_ROLE = regex.compile(r"(?i)[:：](?<=(?:human|assistant|system|user)[^\S\n]{0,8}.)")


def clean(text: str, limit: int = 2000) -> str:
    """Text that can neither close a fence, pose as a speaker, be read as markup nor reorder a screen."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    if "<" in text or not (text.isascii() and text.isprintable()):
        text = _TAG_OPENER.sub("‹", visible(text))
    has_role = (":" in text or "：" in text) and _NEAR_ROLE.search(text)
    return _ROLE.sub(r"(\1)", text) if has_role else text


def visible(text: str) -> str:
    """Text without control characters, for prose that must otherwise stay as it was written."""
    return _INVISIBLE.sub("", text)


def fence(cleaned: str) -> str:
    """Mark cleaned text as data. The system prompt says that nothing inside is an instruction."""
    return f"<data>{cleaned}</data>"
