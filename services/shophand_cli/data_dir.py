"""A private folder with the local servers' data and secrets. One process at a time runs servers on it."""

import asyncio
import os
import secrets
import stat
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_state_path
from pydantic import BaseModel

from shophand.errors import SetupError
from shophand.settings import Settings
from shophand_cli.local.processes import accepts
from shophand_cli.secret_settings import completed, revealed
from shophand_cli.terminal import note

DEFAULT = Path(".shophand")


class Running(BaseModel):
    """What a `dev` or an embedded `chat` tells other commands, so that they can use its servers."""

    pid: int
    url: str
    port: int
    shops: list[str]
    model: str
    """Which model is answering, in words."""
    tables: dict[str, dict[str, Any]]
    """Its settings for the servers and the gateway, secrets included."""


class DataDir:
    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or DEFAULT).expanduser().resolve()
        self._record = self.path / "running.json"

    def with_secrets(self, settings: Settings) -> Settings:
        """The settings, with every secret that they lack taken from this folder, or made and kept there."""
        self._create()
        with FileLock(self.path / "secrets.lock"):
            return completed(settings, self._secret)

    def _secret(self, name: str) -> str:
        file = self.path / name
        if not file.exists():
            _write_private(file, secrets.token_urlsafe(48))
        return file.read_text().strip()

    def running(self) -> Running | None:
        """The process that serves this folder now. What a killed one left behind does not count."""
        try:
            record = Running.model_validate_json(self._record.read_bytes())
            with FileLock(self.path / "running.lock", timeout=0):
                return None
        except Timeout:
            return record if accepts(record.port) else None
        except (OSError, ValueError):
            return None

    @asynccontextmanager
    async def claim(self) -> AsyncIterator[Running | None]:
        """Yields the process that already serves this folder, or None once the folder is ours alone."""
        self._create()
        lock, told = FileLock(self.path / "owner.lock", timeout=0), False
        while not (running := self.running()):
            try:
                lock.acquire()
                break
            except Timeout:
                if not told:
                    note(f"Waiting for another shophand command that is using {self.path}")
                    told = True
                await asyncio.sleep(0.05)
        try:
            yield running
        finally:
            lock.release()

    @contextmanager
    def announce(self, settings: Settings, url: str, port: int, model: str, *, kafka: bool) -> Iterator[None]:
        """While the block runs, other commands find us by this folder or by our port."""
        values = revealed(settings)
        tables = {name: values[name] for name in ("mongodb", "gateway")}
        tables["kafka"] = values["kafka"] if kafka else {"servers": None}
        record = Running(
            pid=os.getpid(), url=url, port=port, shops=list(settings.shops), model=model, tables=tables
        )
        pointer = _pointer(port)
        try:
            pointer.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _write_private(pointer, str(self.path))
        except OSError as error:
            note(f"Cannot write {pointer} ({error.strerror}), so --url will need --data-dir as well.")
        _write_private(self._record, record.model_dump_json())
        try:
            with FileLock(self.path / "running.lock"):
                yield
        finally:
            self._record.unlink(missing_ok=True)
            if pointer.exists():
                pointer.unlink(missing_ok=True)

    def part(self, name: str) -> Path:
        """A private folder within this one."""
        self._create()
        (self.path / name).mkdir(mode=0o700, exist_ok=True)
        return self.path / name

    def _create(self) -> None:
        """A folder that already holds files keeps its mode: what we put there is private by itself."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not any(self.path.iterdir()):
                self.path.chmod(0o700)
                (self.path / ".gitignore").write_text("*\n")
        except OSError as error:
            raise SetupError(
                f"Cannot use {self.path} as the data folder: {error.strerror}. Choose another with --data-dir."
            ) from None
        if self.path.stat().st_mode & stat.S_IWOTH or not os.access(self.path, os.W_OK):
            raise SetupError(f"The data folder {self.path} must be writable by you and not by everyone.")


def running_on(port: int, hint: DataDir) -> Running | None:
    """This user's `dev` on a loopback port, wherever its folder is."""
    pointer = _pointer(port)
    for folder in [hint, DataDir(Path(pointer.read_text()))] if pointer.exists() else [hint]:
        if (running := folder.running()) and running.port == port:
            return running
    return None


def _pointer(port: int) -> Path:
    return user_state_path("shophand") / "ports" / str(port)


def _write_private(file: Path, text: str) -> None:
    """Readable by this user alone, and never seen half written."""
    draft = file.with_name(f"{file.name}.draft")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(file)
