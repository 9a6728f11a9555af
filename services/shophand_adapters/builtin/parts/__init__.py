"""The built-in shop's capabilities. Each file here declares a `Part`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from shophand.backend.contract import Capability
from shophand.settings.section import Section
from shophand.store import Store, Table

S = TypeVar("S", bound=Section)


@dataclass(frozen=True)
class PerShop(Generic[S]):
    """A part's options: `options.<capability>`, overridden by `options.shops.<shop>.<capability>`."""

    common: S
    shops: Mapping[str, S]

    def of(self, shop: str) -> S:
        return self.shops.get(shop, self.common)


@dataclass(frozen=True)
class Part:
    capability: type[Capability]
    build: Callable[[Store, PerShop[Any]], Capability]
    """May raise `SetupError`."""
    options: type[Section] = Section
    tables: Sequence[Table] = ()
    """Prepared on start."""
    optional: bool = False
    """Offered only when the adapter's options have a table for it, even an empty one."""
