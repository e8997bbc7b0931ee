"""Whole stacks and named samples of real programs, by default, beside the better of perf's two ways."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..attach import PERF_RECORD, attached, await_file, perf_user_options
from ..browser import OFFLINE_FLAGS
from ..measure import LOADS, Bench, Figures, output_of
from ..servers import DEFAULT_HERTZ, LONGEST_LOAD_S, running
from ..stacks import shares_in_perf, shares_in_sprof
from ..table import Row, Target
from ..users import as_each_user
from .deep import RECORD, RECORDING, compiler_loads, find_rustc
from .postgres import postgres

ATTACHED_S = 2
PERF_WAYS = {"perf -g": ["-g"], "perf, DWARF": ["--call-graph", "dwarf"]}
# With build ids, without which sprof will not name the kernel's code in perf's recording.
PERF_WITH_IDS = [f"{word}-cache" if word == "--no-buildid" else word for word in PERF_RECORD]
# Runs have different samples, so a share differs by this much through chance alone.
CHANCE_POINTS = 1
NO_DBUS = "DBUS_SYSTEM_BUS_ADDRESS=disabled: DBUS_SESSION_BUS_ADDRESS=disabled:"
NGINX_CONFIGURATION = """daemon off; pid nginx.pid; error_log nginx.log notice; events {{}}
http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port}; return 200 hello; }} }}"""

Measurement = Callable[[list[str]], Figures]  # takes a recorder's command


def read_shares(sprof: str, record: list[str]) -> Figures:
    shares = shares_in_perf(RECORDING) if record[0] == "perf" else shares_in_sprof(sprof, RECORDING)
    if "-g" in record:
        shares["named by sprof"] = shares_in_sprof(sprof, RECORDING)["named"]
    Path(RECORDING).unlink()
    return shares


def launch(sprof: str, load: list[str], record: list[str]) -> Figures:
    options = perf_user_options() if record[0] == "perf" else []
    with tempfile.TemporaryDirectory(dir=".") as home:
        script = f'echo $$ >pid; HOME="$PWD/{home}" {NO_DBUS} exec "$@"'
        output_of([*record, *options, *RECORD, "sh", "-c", script, "sh", *load])
    shares = read_shares(sprof, record)
    Path(f"/tmp/perf-{int(Path('pid').read_text())}.map").unlink(missing_ok=True)
    return shares


def attach(sprof: str, pids: list[int], record: list[str]) -> Figures:
    # perf follows no process that already runs unless it is named.
    with attached(record, DEFAULT_HERTZ, pids if record[0] == "perf" else pids[:1], Path(RECORDING)):
        time.sleep(ATTACHED_S)
    return read_shares(sprof, record)


@contextlib.contextmanager
def nginx() -> Iterator[list[int]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    paths = " ".join(f"{kind}_temp_path temp;" for kind in kinds)
    Path("nginx.conf").write_text(NGINX_CONFIGURATION.format(paths=paths, port=port))
    command = ["/usr/sbin/nginx", "-p", os.getcwd(), "-c", "nginx.conf", "-e", "nginx.log"]
    load = ["wrk", "-t1", "-c8", f"-d{LONGEST_LOAD_S}", f"http://127.0.0.1:{port}/"]
    with running(command, signal.SIGTERM) as server:
        await_file(Path("nginx.log"), server, b"start worker process ")
        with running(load, stdout=subprocess.DEVNULL):
            yield [server.pid, *map(int, output_of(["pgrep", "-P", str(server.pid)]).split())]


def commands(rustc: str) -> dict[str, list[str]]:
    output_of(["javac", "-d", ".", str(LOADS / "Service.java")])
    output_of(["go", "build", "-o", "service", str(LOADS / "service.go")])
    Path("page.html").write_text(f"<body><script>{(LOADS / 'service.js').read_text()}</script>")
    java = ["-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]
    loads = {
        "JVM": ["java", *java, "Service"],
        "Node": ["node", "--perf-basic-prof", str(LOADS / "service.js")],
        "Go": ["./service"],
        "Chromium": ["chromium", *OFFLINE_FLAGS, "--dump-dom", Path("page.html").resolve().as_uri()],
        **compiler_loads(rustc),
        "OpenSSL": ["openssl", "speed", "-seconds", "1", "-bytes", "16384", "sha256", "rsa2048"],
    }
    for name in [name for name, load in loads.items() if not shutil.which(load[0])]:
        print(f"bench: leaving out {name} for a user who may not run it", file=sys.stderr)
        del loads[name]
    return loads


def rows_of(bench: Bench, name: str, measurement: Measurement) -> list[Row]:
    records = [[bench.sprof, "record"], *([*PERF_WITH_IDS, *way] for way in PERF_WAYS.values())]
    sprof, *peers = bench.interleave(*(partial(measurement, record) for record in records))
    whole, way = max((peer["whole"], way) for peer, way in zip(peers, PERF_WAYS))
    near = Target("perf's, within a point", sprof["whole"] >= whole - CHANCE_POINTS)
    # Which code is hit differs from run to run, so names are judged on the same samples.
    named, same = peers[0]["named"], peers[0]["named by sprof"]
    no_fewer = Target("perf's", round(same, 1) >= round(named, 1))
    return [
        Row(f"Whole stacks, {name}, %", way, whole, sprof["whole"], near),
        Row(f"Named samples of perf's recording, {name}, %", "perf -g", named, same, no_fewer),
        Row(f"Named samples of each tool's own, {name}, %", "perf -g", named, sprof["named"]),
    ]


def measure(bench: Bench, rustc: str) -> list[Row]:
    rows = []
    for name, load in commands(rustc).items():
        rows += rows_of(bench, name, partial(launch, bench.sprof, load))
    with postgres() as server:
        rows += rows_of(bench, "PostgreSQL", partial(attach, bench.sprof, server.pids))
    with nginx() as pids:
        return rows + rows_of(bench, "nginx", partial(attach, bench.sprof, pids))


def run(bench: Bench) -> list[Row]:
    return as_each_user(partial(measure, bench, find_rustc()))
