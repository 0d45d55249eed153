"""Runs SQL in which {NAME} stands for FOLDER/NAME.csv: fuzzy_duckdb.py FOLDER SQL...

Prints the rows of each statement as one line of JSON.
"""

import json
import sys
from pathlib import Path

import duckdb

duckdb.execute("SET enable_progress_bar = false")
folder = Path(sys.argv[1])
for sql in sys.argv[2:]:
    for path in folder.glob("*.csv"):
        sql = sql.replace("{%s}" % path.stem, "read_csv('%s', header = true)" % str(path).replace("'", "''"))
    print(json.dumps(duckdb.execute(sql).fetchall(), default=str))
