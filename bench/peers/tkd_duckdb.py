"""Top-k dominating in DuckDB, as a self-join. Less is better in every column: tkd_duckdb.py FILE K"""

import json
import sys

import duckdb

path, k = sys.argv[1], int(sys.argv[2])
duckdb.execute("SET enable_progress_bar = false")
duckdb.execute("CREATE TABLE objects AS SELECT * FROM read_csv($1, header = true)", [path])
columns = [row[0] for row in duckdb.execute("DESCRIBE objects").fetchall()]
# With gaps as infinities the join has plain comparisons, which DuckDB runs much faster than tests for NULL.
ends = ", ".join(f"coalesce({c}, '-inf'::DOUBLE) AS low_{c}, coalesce({c}, 'inf'::DOUBLE) AS high_{c}" for c in columns)
no_worse = " AND ".join(f"o.low_{c} <= p.high_{c}" for c in columns)
better = " OR ".join(f"o.high_{c} < p.low_{c}" for c in columns)
query = f"""
WITH filled AS MATERIALIZED (SELECT rowid + 1 AS place, {ends} FROM objects)
SELECT o.place, count(*) AS score FROM filled o JOIN filled p ON {no_worse} AND ({better})
GROUP BY o.place ORDER BY score DESC, o.place LIMIT {k}
"""
print(json.dumps({"top": [{"row": row, "score": score} for row, score in duckdb.execute(query).fetchall()]}))
