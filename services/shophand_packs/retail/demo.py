from shophand.packs import Seed
from shophand_adapters.builtin.demo import seed

DEMO_SHOP = Seed(seed)
