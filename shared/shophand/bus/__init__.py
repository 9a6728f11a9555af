"""One interface over Kafka and the in-process bus."""

from shophand.bus.base import Bus
from shophand.bus.message import Message
from shophand.bus.subscription import Subscription

__all__ = ["Bus", "Message", "Subscription"]
