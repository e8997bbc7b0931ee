"""What --wall costs a busy server and thousands of sleepers, and whether its waits are right."""

import collections
import subprocess
import time
from functools import partial
from pathlib import Path

from ..attach import attached, compile_load
from ..measure import LOADS, Bench, output_of
from ..samples import SampleReader, build_sample_reader
from ..servers import DEFAULT_HERTZ, KEPT, P99, RECORDER_CPU, compare, row_of, running
from ..table import Row, Target
from ..users import as_each_user
from .postgres import client_of, pgbench, postmaster
from .redis import redis

SLEEPERS = 3000
SLEEPERS_S = 10
POLLED_S = 10
CONNECTIONS = 8
TOP_WAITS = 3

NO_WAIT = "none"
# The first function on a stack, from the innermost, that stands here gives the kind of wait.
WAIT_KINDS = {
    "LWLockAcquire": "LWLock",
    "LWLockAcquireOrWait": "LWLock",
    "LWLockWaitForVar": "LWLock",
    "XactLockTableWait": "Lock:transactionid",
    "LockTuple": "Lock:tuple",
    "secure_read": "Client",
    "XLogFlush": "IO",
}
POLL = """select case wait_event_type when 'Lock' then 'Lock:' || wait_event
    else coalesce(wait_event_type, '%s') end
    from pg_stat_activity where application_name = 'pgbench' \\watch 0.01
"""


def redis_rows(bench: Bench, reader: SampleReader) -> list[Row]:
    record = [bench.sprof, "record"]
    contenders = [(record, DEFAULT_HERTZ), ([*record, "--wall"], DEFAULT_HERTZ)]
    plain, wall = compare(reader, redis(), contenders, 5 * bench.rounds)
    target = Target("at most 2 points less", wall[KEPT].value >= plain[KEPT].value - 2)
    return [
        row_of(f"Redis: {measure}", "without --wall", plain[measure], wall[measure], goal)
        for measure, goal in ((KEPT, target), (P99, None), (RECORDER_CPU, None))
    ]


def percent_of_core(record: list[str], pid: int) -> float:
    """Once the first look at each thread is over."""
    with attached(record, DEFAULT_HERTZ, [pid], Path("sleepers.data")) as recorder:
        time.sleep(2)
        cpu_s = recorder.cpu_seconds()
        time.sleep(SLEEPERS_S)
        return 100 * (recorder.cpu_seconds() - cpu_s) / SLEEPERS_S


def sleeper_row(bench: Bench) -> Row:
    command = [compile_load(LOADS / "sleepers.c"), str(SLEEPERS)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as sleepers:
        assert sleepers.stdout
        sleepers.stdout.readline()
        plain = percent_of_core([bench.sprof, "record"], sleepers.pid)
        wall = percent_of_core([bench.sprof, "record", "--wall"], sleepers.pid)
    measure = f"{SLEEPERS:,} sleeping threads: {RECORDER_CPU}"
    return Row(measure, "without --wall", plain, wall, Target("under 2", wall < 2))


def percentages(counts: collections.Counter[str]) -> dict[str, float]:
    return {kind: 100 * count / counts.total() for kind, count in counts.most_common()}


def recorded_waits(bench: Bench, pids: list[str]) -> dict[str, float]:
    """PostgreSQL counts a wait until its process has a CPU again, so runnable time there counts."""
    export = [bench.sprof, "export", "waits.data", "--format", "folded", "--pid", ",".join(pids)]
    counts: collections.Counter[str] = collections.Counter()
    for line in output_of([*export, "--event", "wall-clock"]).splitlines():
        stack, count = line.rsplit(" ", 1)
        kinds = (WAIT_KINDS[name] for name in reversed(stack.split(";")) if name in WAIT_KINDS)
        counts[next(kinds, NO_WAIT)] += int(count)
    return percentages(counts)


def postgres_rows(bench: Bench) -> list[Row]:
    psql, polls = [*client_of("psql"), "-At", "postgres"], Path("polls")
    Path("poll.sql").write_text(POLL % NO_WAIT)
    with postmaster([], []) as pid, pgbench([], ["-c", str(CONNECTIONS)]):
        backends = "select pid from pg_stat_activity where application_name = 'pgbench'"
        pids = output_of([*psql, "-c", backends]).split()
        with attached([bench.sprof, "record", "--wall"], DEFAULT_HERTZ, [pid], Path("waits.data")):
            with polls.open("wb") as file, running([*psql, "-f", "poll.sql"], stdout=file):
                time.sleep(POLLED_S)
    own = percentages(collections.Counter(polls.read_text().split()[:-1]))
    recorded = recorded_waits(bench, pids)
    tops = [[kind for kind in shares if kind != NO_WAIT][:TOP_WAITS] for shares in (own, recorded)]

    def target(kind: str) -> Target | None:
        if kind not in tops[0]:
            return None
        rank = tops[0].index(kind)
        return Target(f"wait number {rank + 1}", tops[1][rank : rank + 1] == [kind])

    return [
        Row(f"PostgreSQL's wait {kind}, %", "pg_stat_activity", share, recorded.get(kind, 0), target(kind))
        for kind, share in own.items()
    ]


def rows_of_user(bench: Bench, reader: SampleReader) -> list[Row]:
    return [*redis_rows(bench, reader), sleeper_row(bench), *postgres_rows(bench)]


def run(bench: Bench) -> list[Row]:
    return as_each_user(partial(rows_of_user, bench, build_sample_reader(bench)))
