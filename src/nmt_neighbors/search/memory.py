"""Refusing, before it starts, a search whose lists would not fit the memory."""

import contextlib
import resource
from pathlib import Path

import psutil

from nmt_neighbors.errors import InputError

_PAIR_BYTES = 80  # 24 in a finished list, and the rest while it is gathered and sorted
_LIBRARY_BYTES = 400e6  # of address space, for the libraries and threads that a search has yet to start


def _free_bytes() -> float:
    """Return what is left under the tightest limit: the machine's, a scheduler's or container's, or `ulimit`'s."""
    used = psutil.Process().memory_info()
    free: list[float] = [psutil.virtual_memory().available]
    for kind, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, getattr(used, "data", used.rss))):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            free.append(limit - taken - _LIBRARY_BYTES)
    with contextlib.suppress(OSError, IndexError):
        group = Path("/sys/fs/cgroup" + Path("/proc/self/cgroup").read_text().split("0::")[1].strip())
        limits = [(folder / "memory.max") for folder in (group, *group.parents)]
        stated = [path.read_text().strip() for path in limits if path.exists()]
        free += [int(limit) - (used.rss - used.shared) for limit in stated if limit.isdigit()]
    return max(0, min(free))


def require_memory(queries: int, ranks: int) -> None:
    """Raise an error unless both views' lists of one part would fit."""
    needed, free = 2 * queries * ranks * _PAIR_BYTES, _free_bytes()
    if needed > max(free, 50e6):  # small lists are no reason to refuse, however rough the estimate
        raise InputError(
            f"lists of {ranks:,} neighbours for {queries:,} queries need about {needed / 1e9:,.1f} GB, and "
            f"{free / 1e9:,.1f} GB are free: lower `k`, or search a `sample` of the queries"
        )
