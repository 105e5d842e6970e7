"""Run a small shop on loopback and record what its four programs write, as one untagged log.

On Debian:

    apt install nginx postgresql redis-server python3-psycopg2 python3-redis
    /usr/bin/python3 examples/record_app_log.py
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from shop.visitors import visit

EXAMPLES = Path(__file__).parent

POSTGRES_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "log_line_prefix": "%m [%p] %q%u@%d ",  # Debian's default.
    "log_connections": "on",
    "log_disconnections": "on",
    "log_statement": "mod",
    "log_min_duration_statement": "5ms",
    "log_autovacuum_min_duration": "0",
    "autovacuum_naptime": "20s",
    "checkpoint_timeout": "45s",
}
REDIS_SETTINGS = ["--bind", "127.0.0.1", "--loglevel", "verbose", "--save", "30", "5"]

# PostgreSQL does not run as root.
UNPRIVILEGED = {"user": "nobody"} if os.geteuid() == 0 else {}


class Recording:
    """Lines in the order in which they arrive, as a terminal shared by the programs shows them."""

    def __init__(self, folder):
        self.folder = folder
        self.lines = []

    @contextmanager
    def running(self, program, command, port, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, cwd=self.folder, **pipes, **options) as process:
            listener = threading.Thread(target=self._listen, args=(program, process.stdout))
            listener.start()
            try:
                wait_for(program, port)
                yield process
            finally:
                process.send_signal(signal.SIGINT)
                listener.join()

    def _listen(self, program, pipe):
        # Taking all that has arrived at once keeps the lines of a stack trace together.
        unfinished = b""
        while chunk := pipe.read1():
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            self.lines.extend([(program, line) for line in lines])

    def save(self, log):
        log.write_bytes(b"".join(line + b"\n" for _, line in self.lines))
        rows = [f"{number},{program}\n" for number, (program, _) in enumerate(self.lines, 1)]
        log.with_suffix(".truth.csv").write_text("line,program\n" + "".join(rows))


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def wait_for(program, port):
    for _ in range(40):
        time.sleep(0.5)
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
    sys.exit(f"{program} did not start.")


def prepare(folder, web_port, worker_port):
    shutil.copy(EXAMPLES / "shop/worker.py", folder)
    settings = (EXAMPLES / "shop/nginx.conf").read_text()
    settings = settings.replace("@web", str(web_port)).replace("@worker", str(worker_port))
    (folder / "nginx.conf").write_text(settings)
    (folder / "static").mkdir()
    for name in ("index.html", "style.css", "app.js", "robots.txt", "health"):
        (folder / "static" / name).write_text(f"{name}\n" * 10 * len(name))
    if UNPRIVILEGED:
        shutil.chown(folder, **UNPRIVILEGED)


def record(folder, seconds, visitors_per_second, seed):
    web_port, worker_port, postgres_port, redis_port = free_ports(4)
    prepare(folder, web_port, worker_port)
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"))
    initdb = [tools / "initdb", "--no-sync", "--auth=trust", "--username=shop", "data"]
    subprocess.run(initdb, cwd=folder, check=True, stdout=subprocess.DEVNULL, **UNPRIVILEGED)

    postgres = [tools / "postgres", "-D", "data", "-p", str(postgres_port)]
    postgres += [f"--{name}={value}" for name, value in POSTGRES_SETTINGS.items()]
    psql = [tools / "psql", "-q", "-h127.0.0.1", f"-p{postgres_port}", "-Ushop", "postgres"]
    psql += ["-c", "CREATE DATABASE shop", "-c", r"\c shop", "-f", EXAMPLES / "shop/schema.sql"]
    redis = ["redis-server", "--port", str(redis_port), *REDIS_SETTINGS]
    worker = [sys.executable, "worker.py", *map(str, (worker_port, postgres_port, redis_port))]
    nginx = ["/usr/sbin/nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"]

    recording = Recording(folder)
    with (
        recording.running("postgres", postgres, postgres_port, **UNPRIVILEGED),
        recording.running("redis", redis, redis_port),
    ):
        subprocess.run(psql, check=True)
        with (
            recording.running("worker", worker, worker_port),
            recording.running("nginx", nginx, web_port),
        ):
            visit(web_port, seconds, visitors_per_second, seed)
    return recording


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("log", nargs="?", type=Path, default=EXAMPLES / "app.log")
    parser.add_argument("--seconds", type=float, default=150)
    parser.add_argument("--visitors-per-second", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="shop-") as folder:
        recording = record(Path(folder), options.seconds, options.visitors_per_second, options.seed)
    recording.save(options.log)
    print(f"Wrote {len(recording.lines):,} lines to {options.log}")


if __name__ == "__main__":
    main()
