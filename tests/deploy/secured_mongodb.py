"""A MongoDB that asks for passwords, with a user for each role that `shophand provision --roles` makes."""

import asyncio
import json
from contextlib import contextmanager

from pymongo import MongoClient

from shophand.settings import Settings
from shophand_cli import mongodb_roles
from shophand_cli.local.processes import LOOPBACK, accepts, child, free_port
from shophand_cli.local.programs import program

DATABASE = "secured"
_AUTHORIZATION_FAILED = 20436


class SecuredMongoDB:
    def __init__(self, port, log):
        self.port, self.log = port, log

    def url(self, user):
        source = "admin" if user == "admin" else DATABASE
        return f"mongodb://{user}:{user}-password@{LOOPBACK}:{self.port}/?directConnection=true&authSource={source}"

    def settings(self, user, settings=None):
        return (settings or Settings()).changed(mongodb={"url": self.url(user), "database": DATABASE})

    def denials(self):
        """From the server's log, as a service may swallow one in a chore."""
        lines = [json.loads(line) for line in self.log.read_text().splitlines() if line.endswith("}")]
        return [str(line["attr"])[:400] for line in lines if line["id"] == _AUTHORIZATION_FAILED]


@contextmanager
def secured_mongodb(folder):
    port, key = free_port(), folder / "key"
    (folder / "data").mkdir(parents=True)
    key.write_text("thekeyofthisreplicaset")
    key.chmod(0o600)
    command = [program("mongod", "mongodb >=7"), "--dbpath", folder / "data", "--bind_ip", LOOPBACK]
    command += ["--port", port, "--replSet", "secured", "--keyFile", key, "--nounixsocket", "--oplogSize", 64]
    command += ["--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0"]
    with child("mongod", command, folder) as server:
        server.wait_until(lambda: accepts(port))
        with MongoClient(LOOPBACK, port, directConnection=True) as first:
            members = [{"_id": 0, "host": f"{LOOPBACK}:{port}"}]
            first.admin.command("replSetInitiate", {"_id": "secured", "members": members})
            server.wait_until(lambda: first.admin.command("hello")["isWritablePrimary"])
            first.admin.command("createUser", "admin", pwd="admin-password", roles=["root"])
        secured = SecuredMongoDB(port, server.log)
        for _ in range(2):
            asyncio.run(mongodb_roles.provision(secured.settings("admin"), "shophand-"))
        with MongoClient(secured.url("admin")) as admin:
            for user in (f"shophand-{service}" for service in mongodb_roles.roles(Settings())):
                admin[DATABASE].command("createUser", user, pwd=f"{user}-password", roles=[user])
        yield secured
