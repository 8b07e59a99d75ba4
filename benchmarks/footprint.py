"""What a command costs, with all of its workers: time, CPU, peak memory and disk."""

import json
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_SAMPLE_SECONDS = 0.5


class Footprint(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """Resident, less the mapped files that the system can drop."""
    disk_bytes: int
    """What the folder grew by."""
    peak_disk_bytes: int


def private_bytes(process: psutil.Process) -> int:
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            memory = each.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total


def footprint(command: list[object], folder: Path, kept: Path) -> Footprint:
    """Of a command that fills `folder`. It is run once, and its figures are kept in a file."""
    if not kept.exists():
        before = _size(folder)
        start, cpu, peak, peak_disk = time.perf_counter(), _children_cpu(), 0, 0
        with subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                with suppress(psutil.Error, OSError):
                    peak = max(peak, private_bytes(psutil.Process(process.pid)))
                    peak_disk = max(peak_disk, _size(folder))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_SAMPLE_SECONDS)
        if process.returncode:
            raise SystemExit(f"{command} failed")
        times, disk = (time.perf_counter() - start, _children_cpu() - cpu), _size(folder)
        kept.write_text(json.dumps([*times, peak, disk - before, max(disk, peak_disk) - before]))
    return Footprint(*json.loads(kept.read_text()))


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _children_cpu() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system
