"""The example backend of the docs, fresh for each test, with a way to break it."""

import importlib.util
import threading
from contextlib import contextmanager
from pathlib import Path

FILE = Path(__file__).parents[2] / "docs/examples/http_backend.py"
TOKEN = "tok-6f1d0c9b7a5e4d3c"
OFFERS = ["catalog", "cart", "stock_changes"]


@contextmanager
def example():
    """The module, serving. `calls` lists what it was sent, and `adapter()` gives settings for it."""
    spec = importlib.util.spec_from_file_location("http_backend", FILE)
    shop = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(shop)
    server = shop.make_server(TOKEN, 0)
    shop.url, shop.calls, shop.released = f"http://127.0.0.1:{server.server_port}", [], threading.Event()
    server.handle_error = lambda *_: None
    shop.Handler.log_request = lambda self, *_: shop.calls.append((self.path, self.headers))
    shop.adapter = lambda **options: {
        "backend": "http",
        "options": {"url": shop.url, "token": TOKEN, "offers": OFFERS, "timeout": 60} | options,
    }
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield shop
    finally:
        shop.released.set()
        server.shutdown()
        server.server_close()


def wrap(shop, path, around):
    """`around(real, caller, input)` answers in place of an operation."""
    real = shop.OPERATIONS[path]
    shop.OPERATIONS[path] = lambda caller, given: around(real, caller, given)


def using(settings, **adapters):
    return settings.changed(adapters=adapters, shops={"demo": {"adapters": list(adapters)}})
