"""table_duckdb.py FILE [OUTPUT]: loads a table, writes it to OUTPUT if there is one, and prints the last step's time."""

import json
import sys
import time

import duckdb

file, *output = sys.argv[1:]
duckdb.execute("SET enable_progress_bar = false")
reader = {"jsonl": "read_json", "parquet": "read_parquet"}.get(file.split(".")[-1], "read_csv")
began = time.perf_counter()
duckdb.execute(f"CREATE TABLE t AS SELECT * FROM {reader}($1)", [file])
if output:
    began = time.perf_counter()
    duckdb.execute("COPY t TO $1", output)
seconds = time.perf_counter() - began
print(json.dumps({"rows": duckdb.execute("SELECT count(*) FROM t").fetchone()[0], "seconds": seconds}))
