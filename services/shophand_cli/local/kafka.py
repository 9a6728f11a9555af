"""One Apache Kafka node in KRaft mode on loopback, run from Kafka's own jars."""

import base64
import os
import re
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from shophand.errors import SetupError
from shophand_cli.local.processes import LOOPBACK, child, free_port
from shophand_cli.local.programs import cache_folder, fetched, program

VERSION = "4.4.0"
_OLDEST_JAVA = 17
_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>shophand</groupId><artifactId>local-kafka</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""


@contextmanager
def local_kafka(
    folder: Path,
    port: int = 0,
    properties: Mapping[str, str] | None = None,
    *,
    optimising: bool = False,
    format_options: Sequence[str] = (),
) -> Iterator[str]:
    """Run Kafka with its data in `folder`, and yield its address. `properties` override the broker's.

    Unless `optimising`, Java runs its quick compiler alone: a broker then starts sooner, and few local ones live
    to repay the other.
    """
    folder.mkdir(parents=True, exist_ok=True)
    address, controller = f"{LOOPBACK}:{free_port(port)}", f"{LOOPBACK}:{free_port()}"
    config = folder / "server.properties"
    settings = {
        "process.roles": "broker,controller",
        "node.id": "1",
        "controller.quorum.voters": f"1@{controller}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://{address},CONTROLLER://{controller}",
        "log.dirs": str((folder / "data").resolve()),
        "auto.create.topics.enable": "false",
        "offsets.topic.replication.factor": "1",
        "offsets.topic.num.partitions": "1",
        "transaction.state.log.replication.factor": "1",
        "transaction.state.log.min.isr": "1",
        "transaction.state.log.num.partitions": "1",
        "group.initial.rebalance.delay.ms": "0",
        "group.min.session.timeout.ms": "1000",
        "num.network.threads": "1",
        "num.io.threads": "2",
        "metadata.max.idle.interval.ms": "0",  # No empty record twice a second.
        "log.index.size.max.bytes": "1048576",
        **(properties or {}),
    }
    # Properties files are Latin-1 with \u escapes, which matters for a folder with a Cyrillic name.
    lines = "".join(f"{key}={value}\n" for key, value in settings.items())
    config.write_bytes(lines.encode("latin-1", "backslashreplace"))

    executable = _java()
    java: list[str | Path] = [
        executable,
        "-Xmx768m",
        "-XX:+UseSerialGC",
        f"-XX:TieredStopAtLevel={4 if optimising else 1}",
        "-cp",
        _jars(executable) / "*",
    ]
    if not (folder / "data" / "meta.properties").exists():
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        _run(
            "format Kafka's folder",
            [*java, "kafka.tools.StorageTool", "format", f"-t={cluster}", "-c", config, *format_options],
        )
    with child("kafka", [*java, "kafka.Kafka", config], folder) as server:
        server.wait_until(lambda: b"Kafka Server started" in server.log.read_bytes())
        yield address


def _java() -> Path:
    if found := shutil.which("java"):
        said = subprocess.run([found, "-version"], capture_output=True, text=True, check=False).stderr
        if (version := re.search(r'version "(\d+)', said)) and int(version[1]) >= _OLDEST_JAVA:
            return Path(found)
    return fetched("java", f"openjdk >={_OLDEST_JAVA}")


def _jars(java: Path) -> Path:
    folder = cache_folder() / f"kafka-{VERSION}"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / ".lock"):
        if not (folder / ".complete").exists():
            print(f"Fetching Kafka {VERSION} with Maven into {folder}. This happens once.", file=sys.stderr)
            (folder / "pom.xml").write_text(_POM)
            maven = program("mvn", "maven")
            copy = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=jars"]
            env = os.environ | {"PATH": f"{java.parent}{os.pathsep}{os.environ['PATH']}"}
            _run("fetch Kafka", [maven, "--batch-mode", "--quiet", "-f", folder / "pom.xml", *copy], env)
            (folder / ".complete").touch()
    return folder / "jars"


def _run(purpose: str, command: list[str | Path], env: Mapping[str, str] | None = None) -> None:
    done = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
    if done.returncode:
        raise SetupError(f"Cannot {purpose}:\n{(done.stdout + done.stderr).strip()[-1500:]}")
