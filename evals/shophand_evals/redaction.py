"""Takes personal details out of a captured conversation."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from shophand.errors import Refusal
from shophand_evals.casebook.names import NAME

Screen = Callable[[str], None]
"""Memory's check, which raises `Refusal` for a card, a credential, an identity number or contact details."""

REMOVED = "[removed]"
_ADDRESS = {"line1": "1 Example Street", "line2": "", "city": "Exampleton", "postal_code": "00000"}
# A full stop ends a sentence only after a whole word: "ул. Ленина" and "St. John" go on.
_SENTENCES = re.compile(r"(?<=\w{4}[.!?])(\s+)|(\n+)")


class Redactor:
    def __init__(self, screen: Screen, records: Iterable[Any], person: str) -> None:
        """`records` are the conversation's calls and results: they hold details that no pattern would find."""
        self._screen = screen
        details = {person, *(it for record in records for it in _details(record))}
        known = sorted((it for it in details if len(it) > 2), key=len, reverse=True)
        self._known = re.compile(
            rf"(?<!\w)(?:{'|'.join(map(re.escape, known)) or '$^'})(?!\w)", re.IGNORECASE
        )

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            # A page's id names a product or a campaign, and would be taken for an account number.
            kept = _ADDRESS | ({"id": value.get("id")} if "kind" in value else {})
            return {key: kept[key] if key in kept else self.value(it) for key, it in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def text(self, text: str) -> str:
        """A whole sentence goes, since a pattern finds "my password is" and not the password."""
        pieces = [it for it in _SENTENCES.split(text) if it]
        kept = "".join(REMOVED if self._is_sensitive(it) else it for it in pieces)
        if self._is_sensitive(kept):
            kept = REMOVED
        if (name := NAME.fullmatch(text)) and (kept != text or self._known.search(text)):
            return f"${name['kind']}"
        return self._known.sub(REMOVED, kept)

    def _is_sensitive(self, text: str) -> bool:
        try:
            self._screen(text)
        except Refusal:
            return True
        return False


def _details(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _details(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key == "full_name" and isinstance(item, str):
                yield from (item, *item.split())
            elif key in (*_ADDRESS, "email", "tracking_number") and isinstance(item, str):
                yield item
            else:
                yield from _details(item)
