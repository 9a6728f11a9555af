"""Typed cards. The server fills every fact on them; the model adds only its choice and its reasons."""

from shophand.cards.base import Button, Card
from shophand.cards.shopping import (
    CartCard,
    CartCardLine,
    CheckoutCard,
    ComparisonCard,
    ComparisonRow,
    ProductsCard,
    ProductTile,
    RepliesCard,
    VariantChoice,
)

__all__ = [
    "Button",
    "Card",
    "CartCard",
    "CartCardLine",
    "CheckoutCard",
    "ComparisonCard",
    "ComparisonRow",
    "ProductTile",
    "ProductsCard",
    "RepliesCard",
    "VariantChoice",
]
