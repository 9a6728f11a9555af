"""What every turn of a process shares."""

from collections.abc import Mapping
from dataclasses import dataclass

from shophand.backend.client import BackendClient
from shophand.model import ModelClient
from shophand.runtime import Runtime
from shophand.spending import Spending
from shophand_agent.profiles import Profile
from shophand_agent.releases import Releases


@dataclass(frozen=True)
class Workshop:
    runtime: Runtime
    backend: BackendClient
    client: ModelClient
    profiles: Mapping[tuple[str, str], Profile]
    releases: Releases
    spending: Spending
