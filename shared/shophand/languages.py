"""The server's own sentences, in each language that it speaks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    """One sentence in each language that we speak. Other locales get English."""

    en: str
    ru: str

    def say(self, locale: str, **values: object) -> str:
        return (self.ru if locale[:2].lower() == "ru" else self.en).format_map(values)
