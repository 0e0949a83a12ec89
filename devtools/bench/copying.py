"""The full copy, from the first process's start to the last one's end."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Callable

from devtools.bench.lab import DATABASE, Lab, run, sign_in, timed
from devtools.servers import program

THREADS = "--threads=4"


def piped_dump(lab: Lab) -> None:
    flavor = lab.source.flavor
    dumper, plain = ("mysqldump", "--ssl-mode=DISABLED") if flavor == "mysql" else ("mariadb-dump", "--skip-ssl")
    options = ["--no-defaults", plain, *(["--get-server-public-key"] if flavor == "mysql" else [])]
    dump = [program(flavor, dumper), *options, *sign_in(lab.source), "--single-transaction", "--databases", DATABASE]
    with subprocess.Popen(dump, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as dumping:
        run(program(flavor, flavor), *options, *sign_in(lab.destination), stdin=dumping.stdout)


def mydumper(lab: Lab) -> None:
    files = lab.folder / "dump"
    run("mydumper", *sign_in(lab.source), THREADS, f"--database={DATABASE}", f"--outputdir={files}", "--no-locks")
    # Left alone, it would spare itself the destination's binlog.
    run("myloader", *sign_in(lab.destination), THREADS, f"--directory={files}", "--enable-binlog")


def penstock(lab: Lab) -> float:
    """Returns its peak memory in MB."""
    with lab.penstock(phases=["schema", "full"]) as process:
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode != 0:
            raise RuntimeError("the copy failed")
    return usage.ru_maxrss / 1024


def seconds(lab: Lab, copy: Callable[[Lab], object]) -> float:
    shutil.rmtree(lab.folder / "dump", ignore_errors=True)
    lab.restore("empty")
    taken = timed(lambda: copy(lab))
    lab.require_equal()
    return taken
