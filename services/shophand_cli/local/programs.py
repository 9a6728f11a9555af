"""Finds a program on PATH, or fetches it once from conda-forge into the user's cache."""

import asyncio
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from shophand.errors import SetupError


def cache_folder() -> Path:
    return user_cache_path("shophand", ensure_exists=True)


def program(name: str, *packages: str) -> Path:
    found = shutil.which(name)
    return Path(found) if found else fetched(name, *packages)


def fetched(name: str, *packages: str) -> Path:
    """The program from our own install of these conda packages."""
    prefix = cache_folder() / name
    complete = prefix / ".complete"
    with FileLock(cache_folder() / f"{name}.lock"):
        if not complete.exists():
            print(f"Fetching {name} from conda-forge into {prefix}. This happens once.", file=sys.stderr)
            # In a process of its own, because a download in a thread cannot be interrupted.
            fetch = [sys.executable, "-P", "-m", __name__, str(prefix), *packages]
            if subprocess.run(fetch, stdout=2, check=False).returncode:
                raise SetupError(f"Cannot fetch {name}. Check your connection, or put {name} on PATH.")
            complete.touch()
    return prefix / "bin" / name


async def _install(packages: list[str], prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"Downloading {len(records)} packages, {megabytes:.0f} MB.", file=sys.stderr)
    await install(records, prefix, show_progress=True)


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.argv[2:], Path(sys.argv[1])))
    except (Exception, KeyboardInterrupt) as error:
        sys.exit(str(error))
