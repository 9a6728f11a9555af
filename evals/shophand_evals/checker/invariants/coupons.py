"""Entering a coupon is direct, and counts against its cap."""

from shophand_evals.checker.evidence import Direct

USES = Direct("shop_coupon_uses")
