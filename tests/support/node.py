import shutil
import subprocess

from tests.support.servers import unavailable


def npm_install(folder):
    """Install a folder's locked packages, unless they are there already."""
    if not shutil.which("npm"):
        unavailable("npm is not on PATH")
    stamp = folder / "node_modules/.package-lock.json"
    if not stamp.exists() or stamp.stat().st_mtime < (folder / "package-lock.json").stat().st_mtime:
        command = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
        if (done := subprocess.run(command, cwd=folder, capture_output=True, text=True)).returncode:
            unavailable(f"npm ci failed: {done.stderr[-300:]}")
