"""Runs Penstock and its peers in turn on private servers, and prints the medians."""

from __future__ import annotations

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

from devtools.bench import copying, idling, latency, mining, tracking
from devtools.bench.archive import Archive
from devtools.bench.catching_up import Backlog
from devtools.bench.lab import Lab, lab
from devtools.bench.report import Race, chart, figure
from devtools.bench.sysbench import Sysbench
from devtools.console import BINARY
from devtools.servers import Flavor

PRODUCTS: dict[Flavor, str] = {"mariadb": "MariaDB", "mysql": "MySQL"}
DELAY_MS = 20


class Bench:
    def __init__(self, rounds: int) -> None:
        self.rounds = rounds
        self.charted: list[Race] = []

    def race(self, title: str, unit: str, amount: int, contenders: dict[str, Callable[[], float]]) -> Race:
        race = Race(title, unit, amount, {name: [] for name in contenders})
        for _ in range(self.rounds):
            for name, contender in contenders.items():
                race.seconds[name].append(contender())
        print(f"\n{race.table()}", flush=True)
        return race

    def copy(self, place: Lab, title: str, rows: int, *, with_dump: bool = True) -> Race:
        dump = {"Dump, piped": copying.piped_dump} if with_dump else {}
        ways = {**dump, "mydumper and myloader": copying.mydumper, "Penstock": copying.penstock}
        contenders: dict[str, Callable[[], float]] = {
            name: partial(copying.seconds, place, way) for name, way in ways.items()
        }
        return self.race(f"Full copy: {title}", "Rows", rows, contenders)

    def workload(self, flavor: Flavor, workload: Sysbench | Archive) -> None:
        title = f"{type(workload).__name__.lower()} on {PRODUCTS[flavor]}"
        with lab(flavor) as place:
            self.charted.append(self.copy(place, title, workload.fill(place.source)))
            backlog = Backlog.build(place, workload.change)
            contenders: dict[str, Callable[[], float]] = {
                "Replica, serial": partial(backlog.replica, 0 if flavor == "mariadb" else 1),
                "Replica, 16 threads": partial(backlog.replica, 16),
                "Penstock": backlog.penstock,
                "Penstock, row consistency": partial(backlog.penstock, "row"),
                f"Penstock, {DELAY_MS} ms away": partial(backlog.penstock, delay_ms=DELAY_MS),
            }
            self.charted.append(self.race(f"Catch-up: {title}", "Changes", backlog.changes, contenders))

    def latency(self) -> None:
        with lab("mariadb") as place:
            workload = Sysbench()
            workload.fill(place.source)
            measured = latency.p99_ms(place, workload, self.rounds)
        print(figure("From commit to visible, p99 in ms", measured), flush=True)

    def scale(self) -> None:
        medians = []
        for workload in (Sysbench(), Sysbench(rows=10 * Sysbench.rows)):
            with lab("mariadb") as place:
                rows, peaks = workload.fill(place.source), list[float]()
                copy = partial(lambda peaks, place: peaks.append(copying.penstock(place)), peaks)
                seconds = [copying.seconds(place, copy) for _ in range(self.rounds)]
                print(figure(f"Seconds to copy {rows:,} rows", seconds))
                print(figure(f"Peak MB to copy {rows:,} rows", peaks), flush=True)
                medians.append(statistics.median(seconds))
        print(f"- Ten times the rows take {medians[1] / medians[0]:.1f} times as long")

    def tables(self) -> None:
        with lab("mariadb") as place:
            rows = Sysbench(tables=2000, rows=100).fill(place.source)
            self.charted.append(self.copy(place, "2,000 small tables on MariaDB", rows, with_dump=False))

    def idle(self) -> None:
        with lab("mariadb") as place:
            shares, answers = idling.measure(place, self.rounds)
        print(figure(f"Percent of a core for {idling.TASKS} idle tasks", shares))
        print(figure("Milliseconds for their list", answers), flush=True)

    def logminer(self) -> None:
        with lab("mariadb") as place:
            rates = [mining.rows_per_second(place) for _ in range(self.rounds)]
        print(figure("LogMiner rows a second on one core", rates), flush=True)

    def tracking(self) -> None:
        with lab("mariadb") as place:
            drains = tracking.measure(place, Sysbench(), self.rounds)
        print(
            figure(
                f"Records a second to one kcat, of {drains[0].records:,}", [it.records / it.seconds for it in drains]
            )
        )
        print(figure("Seconds for them", [it.seconds for it in drains]))
        print(figure("CPU seconds of Penstock", [it.server_cpu_seconds for it in drains]))
        print(figure("CPU seconds of kcat", [it.client_cpu_seconds for it in drains]), flush=True)

    def parts(self) -> dict[str, Callable[[], None]]:
        workloads: dict[str, Sysbench | Archive] = {"sysbench": Sysbench(), "archive": Archive()}
        races = {
            f"{name}-{flavor}": partial(self.workload, flavor, workload)
            for flavor in PRODUCTS
            for name, workload in workloads.items()
        }
        others = (self.tables, self.latency, self.scale, self.idle, self.logminer, self.tracking)
        return {**races, **{it.__name__: it for it in others}}


def main() -> None:
    known = list(Bench(0).parts())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=known, default=known, metavar="PART", help=", ".join(known))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, default=BINARY.parent / "bench.svg")
    arguments = parser.parse_args()
    bench = Bench(arguments.rounds)
    for name in arguments.only:
        bench.parts()[name]()
    if bench.charted:
        arguments.chart.write_text(chart(bench.charted))
        print(f"\nThe chart is in {arguments.chart}")


if __name__ == "__main__":
    main()
