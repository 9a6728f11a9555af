"""Real `shophand` processes to run, kill, freeze and restart, and a stand-in model for them to call.

Everything here blocks, and the stand-in has a thread of its own, so one cluster can serve a module of tests:

    with stand_in(driver) as model, cluster(settings_on_kafka, folder, model.url) as running:
        running["agent"].kill()
        running["agent"].start()
"""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
import uuid
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from shophand.settings import Settings
from shophand.store import open_store
from shophand_cli.data_dir import DataDir
from shophand_cli.groundwork import stock
from shophand_cli.local.processes import LOOPBACK, child, free_port
from shophand_cli.secret_settings import environment_for
from shophand_evals.standin import StandIn

SHOPHAND = [sys.executable, "-m", "shophand_cli"]
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def until(condition, seconds=90):
    """Block until `condition()` is truthy, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting for {condition}"
        time.sleep(0.02)
    return value


def get(url):
    """The status and text of a GET, or (0, "") if nothing answers."""
    try:
        with _DIRECT.open(url, timeout=5) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return 0, ""


def alive(processes):
    def runs(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if runs(process)]


class User:
    """Someone at a terminal in `folder`. What their commands keep for the user is kept under `home`."""

    def __init__(self, folder, home=None, env=None, command=SHOPHAND):
        self.folder, self.home, self.command = Path(folder), Path(home or folder), command
        self.folder.mkdir(parents=True, exist_ok=True)
        self.env = {"XDG_STATE_HOME": str(self.home / "state"), "COLUMNS": "160"} | (env or {})
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.communicate()

    def start(self, *words, env=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [*self.command, *map(str, words)],
            cwd=self.folder,
            env=os.environ | self.env | (env or {}),
            text=True,
            **pipes | options,
        )
        self._started.append(process)
        return process

    def run(self, *words, typing="", status=0, env=None):
        process = self.start(*words, env=env)
        stdout, stderr = process.communicate(typing)
        assert "Traceback" not in stderr, stderr
        assert process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(words, status, stdout, stderr)

    def events(self, *words, **options):
        return [json.loads(line) for line in self.run(*words, "--json", **options).stdout.splitlines()]


@contextmanager
def stand_in(driver, **options):
    """A `StandIn` on a loop of its own. Hold its streams with a `Gate`."""
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        opening = stack.enter_async_context(StandIn(driver, **options))
        yield asyncio.run_coroutine_threadsafe(opening, loop).result()
    finally:
        try:
            asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()


class Gate:
    """For `Wait(gate)` in a reply: the stream is held there until the test's thread calls `open`."""

    def __init__(self):
        self.arrivals = 0
        self._open = False

    async def __call__(self):
        self.arrivals += 1
        while not self._open:  # noqa: ASYNC110 - set from another thread
            await asyncio.sleep(0.01)

    def open(self):
        self._open = True


class Service:
    """One `shophand serve` process. It cannot outlive the test run."""

    def __init__(self, name, settings, folder, env=None, arguments=()):
        self.name, self.folder, self.arguments = name, Path(folder), arguments
        self.settings = settings.changed(telemetry={"host": LOOPBACK, "port": free_port()})
        self.env = env or {}
        self._stack = ExitStack()
        self._child = None

    def start(self):
        """Start it, or start it again after `kill`. It is not ready yet: see `wait_ready`."""
        self._stack.close()
        command = [*SHOPHAND, "serve", self.name, *self.arguments]
        env = environment_for(self.name, self.settings) | self.env
        self._child = self._stack.enter_context(child(self.name, command, self.folder, env))
        [self.process] = until(psutil.Process(self._child.process.pid).children)
        return self

    def wait_ready(self):
        self._child.wait_until(lambda: self.get("/readyz")[0] == 200)
        return self

    def get(self, path):
        return get(f"http://{LOOPBACK}:{self.settings.telemetry.port}{path}")

    @property
    def log(self):
        return self._child.log.read_text()

    def kill(self):
        """kill -9."""
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self._stack.close()

    def terminate(self):
        self.process.terminate()

    def exit_status(self):
        return self._child.process.wait(60)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class Cluster(dict):
    """Services by name, on one database and one set of topics."""

    def __init__(self, settings, folder, env):
        super().__init__()
        self.settings, self.folder, self.env = settings, Path(folder), env
        self.url = f"http://{LOOPBACK}:{settings.gateway.port}"

    def add(self, service, called=None, arguments=(), **tables):
        """Start another process, such as `add("agent", "agent-2")`. `tables` change its settings."""
        called = called or service
        settings = self.settings.changed(**tables)
        self[called] = Service(service, settings, self.folder / called, self.env, arguments).start()
        return self[called]

    def user(self):
        """Someone who knows the gateway's secret. Pass `--url` to their commands."""
        secret = self.settings.gateway.secret.get_secret_value()
        return User(self.folder / "user", env={"SHOPHAND_GATEWAY__SECRET": secret})


@contextmanager
def own_kafka_settings(mongodb, mongodb_url, kafka_servers):
    """Like the `kafka_settings` fixture, for fixtures of a wider scope."""
    name = f"test_{uuid.uuid4().hex[:12]}"
    kafka = {"servers": kafka_servers, "prefix": f"{name}.", "partitions": 1, "session_timeout": 3}
    try:
        yield Settings().changed(mongodb={"url": mongodb_url, "database": name}, kafka=kafka)
    finally:
        mongodb.drop_database(name)


@contextmanager
def cluster(settings, folder, model_url, services=("adapters", "agent", "gateway"), catalog=None, env=None):
    """These services, ready, with the demo shop or a `groundwork.Catalog`."""

    async def fill_shop():
        async with open_store(settings.mongodb) as store:
            await stock(store, settings, catalog)

    settings = DataDir(Path(folder) / "secrets").with_secrets(settings)
    settings = settings.changed(
        model={"base_url": model_url, "api_key": "none"}, gateway={"port": free_port()}
    )
    running = Cluster(settings, folder, env)
    try:
        for name in services:
            running.add(name)
        asyncio.run(fill_shop())
        for service in running.values():
            service.wait_ready()
        yield running
    finally:
        for service in running.values():
            service.kill()
