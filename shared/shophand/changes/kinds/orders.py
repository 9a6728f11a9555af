"""What a shopper can change about their own orders and account. None can be undone, split or blindly retried."""

from shophand.backend.changes import Approved, Preview, R, Written
from shophand.backend.contract import Method
from shophand.backend.customer import CustomerChanges
from shophand.backend.orders import OrderChanges
from shophand.changes import limits
from shophand.changes.kind import Kind


def _of_an_order(name: str, preview: Method[R, Preview], apply: Method[Approved[R], Written]) -> Kind[R]:
    # Every rule reads the status, so locking it makes any two changes of one order take turns.
    return Kind(
        name=name,
        preview=preview,
        apply=apply,
        shoppers=True,
        limits=(limits.REFUNDS,),
        also_locks=("status",),
    )


CANCEL = _of_an_order("order_cancel", OrderChanges.preview_cancel, OrderChanges.cancel)
ADDRESS = _of_an_order("order_address", OrderChanges.preview_address, OrderChanges.change_address)
PAYMENT = _of_an_order("order_payment", OrderChanges.preview_payment, OrderChanges.change_payment)
ITEMS = _of_an_order("order_items", OrderChanges.preview_items, OrderChanges.change_items)
RETURN = _of_an_order("order_return", OrderChanges.preview_return, OrderChanges.request_return)
EXCHANGE = _of_an_order("order_exchange", OrderChanges.preview_exchange, OrderChanges.request_exchange)
DEFAULT_ADDRESS = Kind(
    name="default_address",
    preview=CustomerChanges.preview_address,
    apply=CustomerChanges.change_address,
    shoppers=True,
    reads_back=True,
)
