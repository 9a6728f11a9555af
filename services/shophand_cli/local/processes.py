"""Child processes that never outlive us."""

import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from shophand.errors import SetupError

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Child:
    name: str
    process: subprocess.Popen[bytes]
    log: Path

    def check(self) -> None:
        """Raise `SetupError`, with the end of its log, if the process has stopped."""
        status = self.process.poll()
        if status is None:
            return
        if status > 128:
            raise SetupError(f"{self.name} stopped: signal {status - 128} killed it. Its log is {self.log}.")
        last = self.log.read_text(errors="replace").strip().splitlines()[-3:]
        raise SetupError("\n".join([f"{self.name} stopped. The end of {self.log}:", *last])[:2000])

    def ask_to_stop(self) -> None:
        """Does not wait. Closing the pipe is what tells the tether."""
        assert self.process.stdin
        self.process.stdin.close()

    def wait_until(self, ready: Callable[[], bool], seconds: float = 120) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise SetupError(f"{self.name} was not ready after {seconds:.0f} s. See {self.log}.")
            time.sleep(0.03)


_children: list[Child] = []
_given_out: deque[int] = deque(maxlen=100)


@contextmanager
def child(
    name: str, command: Sequence[str | Path], folder: Path, env: Mapping[str, str] | None = None
) -> Iterator[Child]:
    """Run a command with its log in `folder`. It has its own session: Ctrl-C reaches us, and we stop it."""
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / f"{name}.log"
    tether = [sys.executable, "-I", "-S", Path(__file__).with_name("tether.py"), folder / f"{name}.lock"]
    with (
        log.open("wb") as output,
        # Leaving the block closes the pipe and waits for the process.
        subprocess.Popen(
            [str(word) for word in (*tether, *command)],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=env,
            start_new_session=True,
        ) as process,
    ):
        started = Child(name, process, log)
        _children.append(started)
        try:
            yield started
        finally:
            _children.remove(started)
            started.ask_to_stop()
            process.wait()


def check_children() -> None:
    """Raise `SetupError` if any process that should be running has stopped."""
    for started in _children:
        started.check()


def free_port(preferred: int = 0) -> int:
    """The preferred loopback port if it is free, else any that is."""
    try:
        with socket.create_server((LOOPBACK, preferred)) as probe:
            port: int = probe.getsockname()[1]
    except OSError:
        if not preferred:
            raise
        return free_port()
    # A child takes seconds to bind its port, and until then the system may offer the same one again.
    if not preferred and port in _given_out:
        return free_port()
    _given_out.append(port)
    return port


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
