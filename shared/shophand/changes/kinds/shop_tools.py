"""A call of one of the shop's own tools. Nothing is known of its effect, so it is never retried or undone."""

from shophand.backend.shop_tools import PERMISSION, ShopActions
from shophand.changes.kind import Kind

STAFF_TOOL = Kind(
    name="staff_tool", preview=ShopActions.preview, apply=ShopActions.apply, permission=PERMISSION
)
SHOPPER_TOOL = Kind(name="shopper_tool", preview=ShopActions.preview, apply=ShopActions.apply, shoppers=True)
