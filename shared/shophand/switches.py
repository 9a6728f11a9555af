"""Off switches and release control. `shophand switch` writes them, and every process follows within seconds."""

from pydantic import Field

from shophand.errors import Refusal
from shophand.events.base import Payload
from shophand.store import Store, Table, index

SWITCHES = Table("switches", [index("shop", unique=True)])
REFRESH_SECONDS = 2


class Rollout(Payload):
    baseline: dict[str, str]
    """For each agent, the release that new conversations get unless they are in the share."""
    share: int = Field(ge=0, le=100)
    """The percentage of new conversations that get whatever is deployed. 0 is a freeze."""


class ShopSwitches(Payload):
    shop_off: bool = False
    writes_off: bool = False
    tools_off: list[str] = Field(default_factory=list)
    skills_off: list[str] = Field(default_factory=list)
    rollout: Rollout | None = None
    withdrawn: list[str] = Field(default_factory=list)
    """Releases that even live conversations must leave."""

    def check_writes(self) -> None:
        """Raises `Refusal` if no new write may start."""
        if self.writes_off or self.shop_off:
            raise Refusal("switched_off", "The shop has paused all changes for now. Nothing was changed.")


_ALL_ON = ShopSwitches()


class Switches:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._shops: dict[str, ShopSwitches] = {}

    def of(self, shop: str) -> ShopSwitches:
        """As last read. While MongoDB is away, a switch stays as it was."""
        return self._shops.get(shop, _ALL_ON)

    async def refresh(self) -> None:
        stored = await self._store.across_shops(SWITCHES).find({})
        self._shops = {document["shop"]: ShopSwitches.model_validate(document) for document in stored}
