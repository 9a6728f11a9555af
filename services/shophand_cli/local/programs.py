"""Finds a program on PATH, or fetches it once from conda-forge into the user's cache."""

import asyncio
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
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
            try:
                with ThreadPoolExecutor(1) as own_loop:
                    own_loop.submit(asyncio.run, _install(packages, prefix)).result()
            except Exception as error:
                raise SetupError(
                    f"Cannot fetch {name} ({error}). Check your connection, or put {name} on PATH."
                ) from error
            complete.touch()
    return prefix / "bin" / name


async def _install(packages: tuple[str, ...], prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"Downloading {len(records)} packages, {megabytes:.0f} MB.", file=sys.stderr)
    await install(records, prefix, show_progress=True)
