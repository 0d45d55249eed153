"""Rough sets in DuckDB, on a CSV file whose last column is a decision with no gaps.

classical: the size of Pawlak's positive region, by one GROUP BY that takes a gap for a value.
twofold:   the four approximations of each class, as `tutti rough approximate` counts them.
"""

import json
import sys

import duckdb

mode, path = sys.argv[1:]
duckdb.execute("SET enable_progress_bar = false")
duckdb.execute("CREATE TABLE objects AS FROM read_csv($1, header = true, nullstr = '?')", [path])
*names, decision = [f'"{row[0]}"' for row in duckdb.execute("DESCRIBE objects").fetchall()]
conditions = ", ".join(names)

CLASSICAL = f"""
SELECT count(*), sum(size) FILTER (pure)
FROM (SELECT count(*) AS size, min({decision}) = max({decision}) AS pure FROM objects GROUP BY {conditions})
"""

if mode == "classical":
    print(json.dumps(dict(zip(["classes", "positive"], duckdb.execute(CLASSICAL).fetchone()))))
    sys.exit()

# Equal rows are merged first, and complete rows meet by hashing. Only pairs with a gap and two decisions are compared.
duckdb.execute(f"""
CREATE TABLE tuples AS
SELECT row_number() OVER () AS id, *, {" AND ".join(f"{name} IS NOT NULL" for name in names)} AS complete
FROM (SELECT {conditions}, {decision} AS d, count(*) AS weight FROM objects GROUP BY ALL);

CREATE TABLE identical AS
SELECT x.id, y.d FROM tuples x JOIN tuples y USING ({conditions}) WHERE x.d <> y.d;

CREATE TABLE pairs AS
SELECT x.id AS x, x.d AS xd, y.id AS y, y.d AS yd
FROM (FROM tuples WHERE NOT complete) x JOIN tuples y
ON x.d <> y.d AND (y.complete OR x.id < y.id) AND {" AND ".join(f"coalesce(x.{name} = y.{name}, true)" for name in names)};

CREATE TABLE compatible AS FROM identical UNION SELECT x, yd FROM pairs UNION SELECT y, xd FROM pairs;
""")

COUNTS = """
WITH own AS (
    SELECT d, sum(weight) AS objects,
           sum(weight * (id NOT IN (SELECT id FROM compatible))::INT) AS certain,
           sum(weight * (id NOT IN (SELECT id FROM identical))::INT) AS possible
    FROM tuples GROUP BY d
), met AS (SELECT o.d, sum(weight) AS others FROM identical o JOIN tuples USING (id) GROUP BY o.d
), near AS (SELECT o.d, sum(weight) AS others FROM compatible o JOIN tuples USING (id) GROUP BY o.d)
SELECT d, objects, certain, objects + coalesce(met.others, 0), possible, objects + coalesce(near.others, 0)
FROM own LEFT JOIN met USING (d) LEFT JOIN near USING (d)
"""
FIELDS = ["objects", "certainLower", "certainUpper", "possibleLower", "possibleUpper"]

classes = {label: dict(zip(FIELDS, counts)) for label, *counts in duckdb.execute(COUNTS).fetchall()}
certain, possible = (sum(counts[field] for counts in classes.values()) for field in ["certainLower", "possibleLower"])
print(json.dumps({"certainPositive": certain, "possiblePositive": possible, "classes": classes}))
