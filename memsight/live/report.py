"""The counters that the shim keeps. They are in shared memory, so they outlive any death of KLEE."""

from __future__ import annotations

import ctypes
import mmap
import os
from ctypes import c_char, c_uint64

from memsight.live.memory_file import memory_file
from memsight.server import protocol

# The shim's own conclusions, which follow the statuses of the protocol.
TIMEOUT, CUT_OFF, CRASHED, STATUSES = range(protocol.WARNING + 1, protocol.WARNING + 5)
_SLOWEST, _MOST_COUNTS, _PATH_MAX = 5, 48, 4096


class TimedQuery(ctypes.Structure):
    _fields_ = (("time", c_uint64), ("index", c_uint64), ("status", c_uint64), ("may_fail", c_uint64))


class _Count(ctypes.Structure):
    _fields_ = (("name", c_char * protocol.COUNT_NAME_SIZE), ("value", c_uint64))


class Report(ctypes.Structure):
    """shim/report.h says what each field means. Times are nanoseconds of `time.monotonic_ns`."""

    _fields_ = (
        ("attached", c_uint64),
        ("started_at", c_uint64),
        ("queries", c_uint64),
        ("time", c_uint64),
        ("resends", c_uint64),
        ("recording_time", c_uint64),
        ("log_ended", c_uint64),
        ("verifying_ended", c_uint64),
        ("confirmed", c_uint64),
        ("disputed", c_uint64),
        ("unfinished", c_uint64),
        ("verifying_time", c_uint64),
        ("running_since", c_uint64),
        ("may_fail", c_uint64),
        ("interrupted_at", c_uint64),
        ("by_status", c_uint64 * STATUSES),
        ("cut_off", TimedQuery),
        ("errors_before_cut_off", c_uint64),
        ("failed_time", c_uint64),
        ("is_above_chain", c_uint64),
        ("chain_queries", c_uint64),
        ("chain_time", c_uint64),
        ("kernel_queries", c_uint64),
        ("kernel_time", c_uint64),
        ("rewriter", c_uint64),
        ("rewritings", c_uint64),
        ("rewritings_compared", c_uint64),
        ("rewriting_time", c_uint64),
        ("slowest", TimedQuery * _SLOWEST),
        ("counts", _Count * _MOST_COUNTS),
        ("output_folder", c_char * _PATH_MAX),
    )

    def servers_counts(self) -> dict[str, int]:
        return {count.name.decode(errors="replace"): count.value for count in self.counts if count.name}

    def folder(self) -> str:
        """KLEE's output folder. Empty until KLEE has made it."""
        return os.fsdecode(self.output_folder)


def new_report() -> tuple[Report, int]:
    """A live view of the counters, and a descriptor from which the shim can map them."""
    descriptor = memory_file("memsight-report")
    os.ftruncate(descriptor, ctypes.sizeof(Report))
    return Report.from_buffer(mmap.mmap(descriptor, 0)), descriptor
