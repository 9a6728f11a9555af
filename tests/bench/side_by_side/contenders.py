"""Starts each contender as its own processes, on a MongoDB of its own."""

import asyncio
import json
import os
import sys
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import aiohttp
import psutil
from pymongo import MongoClient

from shophand import tokens
from shophand.identity import Actor
from shophand.settings import Settings
from shophand.store import open_store
from shophand_adapters.builtin.listings import load_catalog
from shophand_cli.local.kafka import local_kafka
from shophand_cli.local.mongodb import local_mongodb
from shophand_cli.local.processes import accepts, child, free_port
from tests.bench.side_by_side.backend import listings
from tests.bench.side_by_side.reads import READS

ROOT = Path(__file__).parents[3]
PEERS = {
    "LangGraph + MongoDB": "lang_graph",
    "LangGraph, DeltaChannel": "lang_graph_deltas",
    "Pydantic AI": "pydantic_agent",
    "SDK tool runner": "tool_runner",
}
SIGNING = Settings().changed(gateway={"secret": "only for this benchmark, on loopback"}).gateway
_UNLIMITED = 10**7
_CONFIG = f"""
[shops.bench]
adapters = ["workload", "builtin"]
prompt = "padding.md"

[adapters.workload]
backend = "workload"

[adapters.builtin]
capabilities = ["cart", "policies", "delivery", "reviews", "substitutes", "orders"]

[agent]
compact_at_tokens = 900_000  # The peers send their whole history, so we do too.
spending = {{ conversation = {_UNLIMITED}, shopper = {_UNLIMITED}, shop = {_UNLIMITED} }}

[gateway.rate]
visitor_turns = {_UNLIMITED}
address_turns = {_UNLIMITED}
"""


@dataclass
class Contender:
    name: str
    session: aiohttp.ClientSession
    processes: dict
    database: object
    is_ours: bool
    model: object

    def token(self, person):
        return tokens.sign(SIGNING, "bench", Actor(id=person), timedelta(hours=2))

    def cpu(self):
        """Seconds so far, by process."""
        return {name: sum(process.cpu_times()[:2]) for name, process in self.processes.items()}

    @contextmanager
    def without_memory_service(self):
        """Where it is a process, stopping it also takes its share off Kafka and MongoDB."""
        memory = self.processes.get("memory")
        if memory:
            memory.suspend()
        try:
            yield
        finally:
            if memory:
                memory.resume()

    def megabytes(self):
        return {name: process.memory_info().rss / 1e6 for name, process in self.processes.items()}

    def stored_bytes(self):
        return self.database.command("dbStats")["dataSize"]


def _descendants(before):
    """The processes started since, by what they are. Tethers and the `dev` that supervises do no work."""
    named = {}
    for process in set(psutil.Process().children(recursive=True)) - before:
        words = process.cmdline()
        if any(word.endswith("tether.py") for word in words) or "--kafka" in words:
            continue
        fallback = {"java": "kafka", "mongod": "mongod"}.get(process.name(), "server")
        named[words[words.index("serve") + 1] if "serve" in words else fallback] = process
    return named


def _environment(folder, model_url):
    ours = {
        k: v for k, v in os.environ.items() if not k.startswith(("SHOPHAND_", "ANTHROPIC_", "LANGSMITH_"))
    }
    path = os.pathsep.join([str(ROOT), str(folder)])
    return ours | {"ANTHROPIC_BASE_URL": model_url, "ANTHROPIC_API_KEY": "none", "PYTHONPATH": path}


@asynccontextmanager
async def _running(name, folder, model, launch, database):
    before, port = set(psutil.Process().children(recursive=True)), free_port()
    with ExitStack() as stack:
        url = stack.enter_context(local_mongodb(folder / "mongodb"))
        command, more = await launch(url, port, stack)
        server = stack.enter_context(child("server", command, folder, _environment(folder, model.url) | more))
        is_ours = name not in PEERS
        ready = (lambda: b"http://" in server.log.read_bytes()) if is_ours else (lambda: accepts(port))
        await asyncio.to_thread(server.wait_until, ready, 240)
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=2)
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", connector=connector) as session:
            processes = {k: v for k, v in _descendants(before).items() if database or k != "mongod"}
            stored = stack.enter_context(MongoClient(url))[database or "none"]
            yield Contender(name, session, processes, stored, is_ours, model)


def shophand(name, folder, model, padding, *, kafka, optimising=False):
    async def launch(url, port, stack):
        (folder / "padding.md").write_text(("Be kind. " * padding)[:padding])
        (folder / "shophand.toml").write_text(
            _CONFIG.replace('"padding.md"', json.dumps(str(folder / "padding.md")))
        )
        package = folder / "workload-1.dist-info"
        package.mkdir()
        (package / "METADATA").write_text("Name: workload\nVersion: 1\n")
        (package / "entry_points.txt").write_text(
            f"[shophand.backends]\nworkload = {__package__}.backend:Workload\n"
        )
        async with open_store(Settings().changed(mongodb={"url": url}).mongodb) as store:
            await load_catalog(store, "bench", [it for query in READS for it in listings(query)])
        command = [
            sys.executable,
            "-m",
            "shophand_cli",
            "dev",
            f"--port={port}",
            f"--data-dir={folder / 'dev'}",
        ]
        broker = kafka and stack.enter_context(local_kafka(folder / "kafka", optimising=optimising))
        return command + ["--kafka"] * kafka, {
            **({"SHOPHAND_KAFKA__SERVERS": broker} if kafka else {}),
            "SHOPHAND_CONFIG": str(folder / "shophand.toml"),
            "SHOPHAND_MONGODB__URL": url,
            "SHOPHAND_GATEWAY__SECRET": SIGNING.secret.get_secret_value(),
        }

    return _running(name, folder, model, launch, "shophand")


def peer(name, folder, model, recording):
    async def launch(url, port, _stack):
        (folder / "recording.json").write_text(json.dumps(recording))
        module = f"{__package__}.peers.serving"
        return [sys.executable, "-m", module, PEERS[name], port, folder / "recording.json"], {
            "PEER_MONGODB": url
        }

    return _running(name, folder, model, launch, "lang_graph" if "LangGraph" in name else None)
