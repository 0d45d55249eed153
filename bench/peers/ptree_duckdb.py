"""The P-tree benchmarks in DuckDB: (load | count | groups | resident) DATABASE (CSV | CONDITION | OUTPUT | QUERIES)."""

import json
import os
import statistics
import sys
import time

import duckdb

action, database, argument = sys.argv[1:]


def measure(connection, condition, by=None):
    sql = f"SELECT count(*) FROM sales WHERE {condition}" + (f" GROUP BY {', '.join(by)}" if by else "")
    times = []
    for _ in range(9):
        start = time.perf_counter()
        rows = connection.execute(sql).fetchall()
        times.append(time.perf_counter() - start)
    return {"seconds": statistics.median(times), "answer": sum(n * n if by else n for (n,) in rows)}


if action == "load":
    if os.path.exists(database):
        os.remove(database)
    with duckdb.connect(database) as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute("CREATE TABLE sales AS SELECT * FROM read_csv($1)", [argument])
elif action == "count":
    print(duckdb.connect(database, read_only=True).execute(f"SELECT count(*) FROM sales WHERE {argument}").fetchone()[0])
elif action == "groups":
    groups = "SELECT #1, count(*) FROM sales GROUP BY 1 ORDER BY 1"
    duckdb.connect(database, read_only=True).execute(f"COPY ({groups}) TO $1", [argument])
else:
    # Its stored table and a copy in memory are laid out differently. Each query counts with the quicker of the two.
    stored = duckdb.connect(database, read_only=True)
    memory = duckdb.connect()
    memory.execute("SET enable_progress_bar = false")
    memory.execute(f"ATTACH '{database}' AS source (READ_ONLY); CREATE TABLE sales AS FROM source.sales")
    both = [[measure(each, **query) for each in (stored, memory)] for query in json.loads(argument)]
    print(json.dumps([min(pair, key=lambda result: result["seconds"]) for pair in both]))
