"""Counts of 1-, 2- and 3-grams to Parquet. Unnesting shifted slices side by side needs no window and no join."""

import sys

import duckdb

database = duckdb.connect(config={"preserve_insertion_order": False})
database.execute(
    r"""CREATE TABLE sentences AS
    SELECT list_filter(string_split(replace(line, chr(9), ' '), ' '), lambda word: word <> '') AS words
    FROM read_csv(?, columns = {'line': 'VARCHAR'}, delim = chr(1), quote = '', escape = '', auto_detect = false)""",
    [sys.argv[1]],
)
for order in (1, 2, 3):
    columns = ", ".join(
        f"unnest(words[{place} : len(words) - {order - place}]) AS w{place}" for place in range(1, order + 1)
    )
    database.execute(
        f"""COPY (SELECT *, count(*) AS count FROM (SELECT {columns} FROM sentences WHERE len(words) >= {order})
        GROUP BY ALL) TO 'duckdb_{order}.parquet'"""
    )
