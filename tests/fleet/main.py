"""Convert dozens of recordings into one dataset, and ask Spark and DuckDB the same questions.

The recordings are the lab's, and those of some made-up hosts whose right answer is known.
"""

import argparse
import json
import random
import re
import shutil
import sqlite3
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from harness import FIXTURES, ROOT, Lab, dwell, run
from perfdata import CONTEXT_USER
from sql_data import ask, duckdb, random_kinds, stored
from syscall_data import MS, Calls

HERE = Path(__file__).resolve().parent
DEMO = ROOT / "demo"
QUESTION = re.search(r"```sql\n(.*?)```", (ROOT / "docs/fleet.md").read_text(), re.S)[1]
HOSTS = [f"{role}-{number}" for role in ("db", "web") for number in (1, 2, 3)]
RECORDINGS_A_HOST = 4
PROGRAM, LOADED_AT = "/lab/burn", 0x55550000
PATHS = [
    "main;heavy;shared_leaf",
    "main;light;shared_leaf",
    "main;own_work",
    "main;recurse;recurse",
]
TABLES = "recordings threads samples stacks frames syscalls unpaired_syscalls waits allocations"
TABLES = [*TABLES.split(), "counters", "test__kinds"]


def made_up_recordings(folder):
    """The options that read each, and the answer to the question for their hosts."""
    symfs, pick, calls, times, inputs = FIXTURES / "amd64/symfs", random.Random(1), {}, {}, []
    symbols = map(str.split, run("nm", "--defined-only", f"{symfs}{PROGRAM}").stdout.splitlines())
    places = {name: LOADED_AT + int(address, 16) + 1 for address, _, name in symbols}
    for number, host in enumerate(HOSTS * RECORDINGS_A_HOST):
        recording = Calls(stacks=True)
        recording.features[3] = recording.string(host)
        recording.mmap(0, 1, LOADED_AT, 0x2000, PROGRAM)
        for path in pick.choices(PATHS, [pick.random() for _ in PATHS], k=2000):
            chain = [CONTEXT_USER, *(places[name] for name in reversed(path.split(";")))]
            takes = pick.randrange(1, 50)
            recording.call(pick.choice(["read", "write", "futex"]), 3, takes=takes, chain=chain)
            calls.setdefault(host, Counter())[path] += 1
            times.setdefault(host, Counter())[path] += takes * MS
        inputs.append(["-i", recording.file(folder / f"{number}.data"), "--symfs", symfs])
    answer = [
        (host, path, calls[host][path], time)
        for host in HOSTS
        for path, time in times[host].most_common(3)
    ]
    return inputs, answer


def lab_recordings():
    folders = sorted({path.parent for path in FIXTURES.glob("*/*/perf.data*")})
    demo = ["-i", DEMO / "naps.data", "--symfs", DEMO / "symfs", "--kallsyms", DEMO / "kallsyms"]
    return [demo, *(Lab(str(folder.relative_to(FIXTURES))).options for folder in folders)]


def summary_queries(folder, data):
    """For each table, a query that reads all its values, so that every encoding is decoded."""
    dwell("data", "convert", "-i", data, "--to-sqlite", folder / "schema.db")
    with closing(sqlite3.connect(folder / "schema.db")) as database:
        for table in TABLES:
            parts = []
            for _, name, kind, *_ in database.execute(f"pragma table_info({table})"):
                parts += [f"count({name})", f"min({name})", f"max({name})"]
                if kind != "REAL":
                    parts.append(f"sum(length({name}))" if kind == "TEXT" else f"sum({name} % 997)")
            yield f"select {', '.join(f'{p} as c{n}' for n, p in enumerate(parts))} from {table}"


def ask_duckdb(folder, dataset, queries):
    views = ", ".join(f"{table} as (from '{dataset}/{table}/*.parquet')" for table in TABLES)
    return duckdb(folder, *(f"with {views} {query}" for query in queries))


def ask_spark(folder, dataset, queries):
    programs = Path(shutil.which("spark-submit")).parent
    home = run(programs / "python", "-c", "import pyspark; print(pyspark.__path__[0])").stdout
    [scala] = Path(home.strip()).glob("jars/scala-library-*.jar")
    environment = {
        "JAVA_HOME": str(programs.parent / "lib/jvm"),
        "SPARK_HOME": home.strip(),
        "SPARK_SCALA_VERSION": scala.stem.removeprefix("scala-library-").rpartition(".")[0],
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "SPARK_LOCAL_DIRS": str(folder),
        "PYSPARK_PYTHON": str(programs / "python"),
    }
    (folder / "asked").write_text(json.dumps({"tables": TABLES, "queries": queries}))
    job = [programs / "python", HERE / "spark_job.py", dataset, "asked", "answered"]
    run(*job, cwd=folder, env=environment, timeout=900)
    answered = json.loads((folder / "answered").read_text())
    return answered["executors"], [
        [tuple(stored(v) if isinstance(v, int) else v for v in row) for row in rows]
        for rows in answered["rows"]
    ]


def check(claim, ours, theirs):
    print("ok    " if ours == theirs else "FAILED", claim)
    if ours != theirs:
        print(f"  {ours}\n  {theirs}")
    return ours == theirs


def main():
    argparse.ArgumentParser(prog="./dev fleet", description=__doc__).parse_args()
    if not all(map(shutil.which, ["duckdb", "spark-submit"])):
        sys.exit("./dev fleet needs DuckDB and Spark, which micromamba installs from conda-forge")
    with tempfile.TemporaryDirectory(prefix="dwell-fleet-") as scratch:
        folder = Path(scratch)
        dataset = folder / "fleet"
        inputs, known = made_up_recordings(folder)
        files = (word for options in inputs for word in options[:2])
        own_answer = ask(QUESTION, *files, *inputs[0][2:])
        kinds = random_kinds(1, 20000).file(folder / "kinds.data")
        inputs += [*lab_recordings(), ["-i", kinds]]
        print(f"Converting {len(inputs)} recordings at once, and ten of them twice", flush=True)
        with ThreadPoolExecutor(4) as pool:
            convert = ["data", "convert", "--to-parquet", dataset]
            list(pool.map(lambda options: dwell(*convert, *options), inputs + inputs[:10]))

        queries = [QUESTION, *summary_queries(folder, kinds)]
        answer, *summaries = ask_duckdb(folder, dataset, queries)
        print("\nThe call paths that lose most time in system calls, for each host:\n")
        for host, path, calls, time in answer:
            print(f"  {host:8}{time / MS:12.1f} ms{calls:7} calls  {path}")
        print("\nAsking Spark", flush=True)
        executors, (spark_answer, *spark_summaries) = ask_spark(folder, dataset, queries)

    verdicts = [
        check("each recording counts once", summaries[0][0][0], len(inputs)),
        check("DuckDB has the known answer", [row for row in answer if row[0] in HOSTS], known),
        check("dwell sql has it too", own_answer, known),
        check("Spark ran on two executors", executors, 2),
        check("Spark has DuckDB's answer", spark_answer, answer),
        *(
            check(f"Spark reads {table} as DuckDB does", ours, theirs)
            for table, ours, theirs in zip(TABLES, spark_summaries, summaries, strict=True)
        ),
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
