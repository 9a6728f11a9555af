"""A Kafka and a MongoDB of our own, and two processes of every service. Everything here blocks."""

import asyncio
from contextlib import ExitStack, contextmanager
from functools import partial

import psutil

from shophand.backend.address import Address
from shophand.clock import now
from shophand.money import Money
from shophand.settings import Settings
from shophand.settings.gateway import RateLimits
from shophand.store import open_store
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.order import Order, OrderLine, Payment
from shophand_adapters.builtin.orders import write_orders
from shophand_adapters.builtin.products import Listing, ListingVariant
from shophand_cli import wiring
from shophand_cli.data_dir import DataDir
from shophand_cli.local import processes
from shophand_cli.local.kafka import local_kafka
from shophand_cli.local.mongodb import local_mongodb
from shophand_cli.local.processes import free_port
from shophand_evals.hostile import hostile_settings
from tests.chaos import flaky_backend
from tests.chaos.model import IDLE_TIMEOUT
from tests.support.processes import Cluster

GOODS = ("anvil", "bucket", "candle", "drum", "easel", "funnel", "globe", "hammock")
SHOPPERS = 40
ORDERS_EACH = 5


class Server:
    def __init__(self, name, run):
        self._name, self._run, self._stack = name, run, ExitStack()

    def start(self):
        return self._stack.enter_context(self._run())

    def stop(self):
        self._stack.close()

    def kill(self):
        for child in processes._children:
            if child.name == self._name:
                for process in psutil.Process(child.process.pid).children():
                    process.kill()
        self.stop()


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.kafka = Server("kafka", partial(local_kafka, folder / "kafka", free_port()))
        self.mongodb = Server("mongod", partial(local_mongodb, folder / "mongodb"))
        self.backend_mode = folder / "backend" / "mode"
        self.services = {}

    def start(self, model_url):
        settings = DataDir(self.folder / "secrets").with_secrets(Settings())
        self.settings = hostile_settings(settings, model_url).changed(
            mongodb={"url": self.mongodb.start()},
            kafka={"servers": self.kafka.start(), "partitions": 4},
            adapters={"builtin": {"backend": "flaky"}},
            model={"idle_timeout": IDLE_TIMEOUT},
            agent={"retry_delay": 0.2},
            # A writer's hold on a change is then 5 s, which a freeze outlasts.
            approval={"backend_timeout": 4},
            gateway={"rate": dict.fromkeys(RateLimits.model_fields.keys() - {"window"}, 10**6)},
        )
        asyncio.run(self._fill_shop())
        self.services = Cluster(self.settings, self.folder, flaky_backend.install(self.backend_mode.parent))
        for name in wiring.services():
            for twin in "ab":
                self.add(name, twin)
        for service in self.services.values():
            service.wait_ready()
        self.gateways = [self.services[f"gateway-{twin}"].settings.gateway.port for twin in "ab"]

    def add(self, name, twin):
        return self.services.add(name, f"{name}-{twin}", gateway={"port": free_port()})

    def start_again(self, service):
        """Its log is begun anew, so the old one is kept beside it."""
        with (service.folder / "earlier.log").open("a") as earlier:
            earlier.write(service.log)
        service.start().wait_ready()

    async def _fill_shop(self):
        price, shop = Money.of(100, "USD"), self.settings.default_shop
        goods = [
            Listing(handle=it, title=it, variants=[ListingVariant(price=price, stock=500)]) for it in GOODS
        ]
        orders = [
            Order(
                id=f"o{number}",
                number=f"#{number}",
                customer_id=f"s{number % SHOPPERS}",
                status="pending",
                placed_at=now(),
                day=now().date(),
                lines=[OrderLine.of(item := goods[number % len(goods)], item.variants[0], 1, price)],
                address=Address(line1="1 Main Street", city="Leeds", country="GB"),
                payments=[Payment(kind="charge", amount=price, method="visa")],
            )
            for number in range(SHOPPERS * ORDERS_EACH)
        ]
        async with open_store(self.settings.mongodb) as store:
            await load_catalog(store, shop, goods)
            await write_orders(store, shop, lambda book: book.add(orders))


@contextmanager
def open_site(folder, model_url):
    site = Site(folder)
    try:
        site.start(model_url)
        yield site
    finally:
        for process in (*site.services.values(), site.kafka, site.mongodb):
            process.kill()
