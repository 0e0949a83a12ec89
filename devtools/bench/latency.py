"""From a commit at the source until a reader of the destination sees it, under a steady load."""

from __future__ import annotations

import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from devtools.bench.catching_up import await_stream
from devtools.bench.lab import MARK, Lab, await_mark, run
from devtools.bench.sysbench import Sysbench

RATE = 1000
SECONDS = 15
PROBES_PER_SECOND = 100


def probe(lab: Lab, marks: range) -> list[float]:
    """The clock starts before the commit is asked for, and the probes do not wait for each other."""
    sent, began = [], time.monotonic()
    with lab.source.connect() as connection, connection.cursor() as cursor:
        for place, mark in enumerate(marks):
            time.sleep(max(0, began + place / PROBES_PER_SECOND - time.monotonic()))
            sent.append(time.monotonic())
            cursor.execute(f"UPDATE {MARK} SET n = {mark}")
    return sent


def watch(lab: Lab, marks: range) -> list[float]:
    seen: list[float] = []
    deadline = time.monotonic() + 10 * SECONDS
    with lab.destination.connect() as connection, connection.cursor() as cursor:
        while len(seen) < len(marks):
            if time.monotonic() > deadline:
                raise RuntimeError("the probes have not arrived")
            cursor.execute(f"SELECT n FROM {MARK}")
            seen += [time.monotonic()] * (cursor.fetchall()[0][0] - marks.start + 1 - len(seen))
            time.sleep(0.001)
    return seen


def p99_ms(lab: Lab, workload: Sysbench, rounds: int) -> list[float]:
    lab.restore("empty")
    measured = []
    with lab.penstock() as process, ThreadPoolExecutor(3) as pool:
        await_stream(lab, lambda: process.poll() is None)
        for _ in range(rounds):
            first = lab.mark() + 1
            await_mark(lab.destination, first - 1, lambda: process.poll() is None)
            marks = range(first, first + SECONDS * PROBES_PER_SECOND)
            steady = workload.command(lab.source, "--rand-type=uniform", f"--rate={RATE}", f"--time={SECONDS}", "run")
            load, sent, seen = pool.submit(run, *steady), pool.submit(probe, lab, marks), pool.submit(watch, lab, marks)
            delays = [1000 * (end - start) for start, end in zip(sent.result(), seen.result(), strict=True)]
            done = re.search(r"transactions: +(\d+)", load.result())
            if done is None or int(done[1]) < 0.95 * RATE * SECONDS:
                raise RuntimeError(f"the source did not reach {RATE} transactions a second")
            measured.append(statistics.quantiles(delays, n=100)[98])
            await_mark(lab.destination, lab.mark(), lambda: process.poll() is None)
            lab.require_equal()
    return measured
