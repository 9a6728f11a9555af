"""A single-node MongoDB replica set on loopback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pymongo import MongoClient

from shophand_cli.local.processes import LOOPBACK, accepts, child, free_port
from shophand_cli.local.programs import program

_SET = "shophand"


@contextmanager
def local_mongodb(folder: Path, meanwhile: Callable[[], object] = lambda: None) -> Iterator[str]:
    """Run MongoDB with its data in `folder`, and yield its URL. `meanwhile` is called while it starts."""
    data, port_file = folder / "data", folder / "port"
    data.mkdir(parents=True, exist_ok=True)
    # The replica set's configuration holds the port, so keeping it saves reconfiguring.
    port = free_port(int(port_file.read_text() or 0) if port_file.exists() else 0)
    port_file.write_text(str(port))
    command: list[str | Path] = [
        program("mongod", "mongodb >=7"),
        *("--dbpath", data, "--bind_ip", LOOPBACK, "--port", str(port), "--replSet", _SET),
        *("--nounixsocket", "--quiet", "--oplogSize", "256", "--wiredTigerCacheSizeGB", "1"),
        *("--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0"),
        *("--setParameter", "diagnosticDataCollectionEnabled=false"),
    ]
    url = f"mongodb://{LOOPBACK}:{port}/?directConnection=true"
    with child("mongod", command, folder) as server:
        meanwhile()
        server.wait_until(lambda: accepts(port))
        client: MongoClient[dict[str, Any]]
        with MongoClient(url) as client:
            _configure(client, f"{LOOPBACK}:{port}")
            server.wait_until(lambda: bool(client.admin.command("hello")["isWritablePrimary"]))
        yield url


def _configure(client: MongoClient[dict[str, Any]], host: str) -> None:
    members = [{"_id": 0, "host": host}]
    stored = client.local["system.replset"].find_one()
    if stored is None:
        client.admin.command("replSetInitiate", {"_id": _SET, "members": members})
    elif stored["members"][0]["host"] != host:
        client.admin.command("replSetReconfig", stored | {"members": members}, force=True)
