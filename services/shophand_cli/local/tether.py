"""Runs a command for as long as our own standard input stays open: `python tether.py LOCK COMMAND...`.

The parent holds the other end, so the command stops even when the parent is killed outright. The lock keeps
a new server out of its folder until the old one has finished stopping.
"""

import fcntl
import os
import subprocess
import sys
import threading
from pathlib import Path

GRACE_SECONDS = 20


def main(lock: str, *command: str) -> None:
    with Path(lock).open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL)

        def stop_with_parent() -> None:
            os.read(0, 1)
            child.terminate()
            threading.Event().wait(GRACE_SECONDS)
            child.kill()

        threading.Thread(target=stop_with_parent, daemon=True).start()
        status = child.wait()
        sys.exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main(*sys.argv[1:])
