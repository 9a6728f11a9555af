"""Runs one benchmark, on a local MongoDB and Kafka unless the settings name others.

python -m tests.bench NAME [ARGUMENTS]
"""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from shophand.settings import load_settings
from shophand_cli.local.kafka import local_kafka
from shophand_cli.local.mongodb import local_mongodb


def main():
    names = sorted({it.stem for it in Path(__file__).parent.glob("[a-z]*") if it.suffix in ("", ".py")})
    name, *arguments = sys.argv[1:] or [None]
    if name not in names:
        sys.exit(f"Name a benchmark: {', '.join(names)}.")
    given, servers = load_settings(), {}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="shophand-bench-")))
        if not given.mongodb.url:
            servers["SHOPHAND_MONGODB__URL"] = stack.enter_context(local_mongodb(folder / "mongodb"))
        if not given.kafka.servers:
            servers["SHOPHAND_KAFKA__SERVERS"] = stack.enter_context(local_kafka(folder / "kafka"))
        command = [sys.executable, "-m", f"{__package__}.{name}", *arguments]
        sys.exit(subprocess.run(command, env=os.environ | servers, check=False).returncode)


if __name__ == "__main__":
    main()
