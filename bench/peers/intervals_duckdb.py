"""Counts the maximal groups of a BED file in DuckDB: one sweep over all endpoints, with window functions."""

import json
import sys

import duckdb

QUERY = """
WITH intervals AS MATERIALIZED (
    SELECT * FROM read_csv($1, delim = '\t', header = false, auto_detect = false,
                           columns = {'chrom': 'VARCHAR', 'low': 'INTEGER', 'high': 'INTEGER'})
    WHERE low < high
), events AS (
    -- Half-open: at one position, ends come before starts.
    SELECT chrom, 2 * low + 1 AS position, 1::TINYINT AS step FROM intervals
    UNION ALL
    SELECT chrom, 2 * high, -1::TINYINT FROM intervals
), swept AS (
    SELECT step, sum(step) OVER sweep AS depth, lead(step) OVER sweep AS following
    FROM events
    WINDOW sweep AS (PARTITION BY chrom ORDER BY position ROWS UNBOUNDED PRECEDING)
)
SELECT count(*), sum(depth), max(depth) FROM swept WHERE step = 1 AND following = -1
"""

duckdb.execute("SET enable_progress_bar = false")
print(json.dumps(dict(zip(["groups", "members", "largest"], duckdb.execute(QUERY, [sys.argv[1]]).fetchone()))))
