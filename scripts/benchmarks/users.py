"""Measures as root and as an ordinary user, for whom sprof samples in another way."""

import contextlib
import dataclasses
import multiprocessing
import os
import pwd
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .table import Row


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    """Keeps the user's settings, caches and symbol servers out of the measurement."""
    with tempfile.TemporaryDirectory(prefix="sprof-bench-") as folder:
        os.environ.update(HOME=folder, XDG_CACHE_HOME=f"{folder}/.cache", DEBUGINFOD_URLS="")
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir("/")


def is_root() -> bool:
    return os.geteuid() == 0


def may_sample_kernel() -> bool:
    return is_root() or int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 1


def ordinary_user() -> pwd.struct_passwd:
    """The one who ran sudo, if any, since that user can read the checkout."""
    uid = os.geteuid() or int(os.environ.get("SUDO_UID", 0))
    return pwd.getpwuid(uid) if uid else pwd.getpwnam("nobody")


def drop_root() -> None:
    if is_root():
        user = ordinary_user()
        os.setgroups([])
        os.setgid(user.pw_gid)
        os.setuid(user.pw_uid)


def labelled(user: str, measure: Callable[[], list[Row]]) -> list[Row]:
    with scratch_folder():
        return [dataclasses.replace(row, measure=f"{user}: {row.measure}") for row in measure()]


def as_each_user(measure: Callable[[], list[Row]]) -> list[Row]:
    """Without root, only the ordinary user's rows. `measure` must be fit for pickle."""
    rows = labelled("Root", measure) if is_root() else []
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), drop_root) as process:
        return rows + process.submit(labelled, "User", measure).result()
