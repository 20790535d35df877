"""Counts and smoothed PPMI over a window of 5, for words that occur 10 times, to Parquet.

Words become integers first. Each pair is found once, by `lead` and not a join, counted with its smaller id first, and
mirrored only after that. The rows are not sorted.
"""

import sys

import duckdb

database = duckdb.connect(config={"preserve_insertion_order": False})
database.execute(
    r"""CREATE TABLE sentences AS
    SELECT list_filter(string_split(replace(line, chr(9), ' '), ' '), lambda word: word <> '') AS words
    FROM read_csv(?, columns = {'line': 'VARCHAR'}, delim = chr(1), quote = '', escape = '', auto_detect = false)""",
    [sys.argv[1]],
)
database.execute(
    """CREATE TABLE vocabulary AS
    SELECT (row_number() OVER ())::INTEGER AS id, word
    FROM (SELECT unnest(words) AS word FROM sentences) GROUP BY word HAVING count(*) >= 10;

    CREATE TABLE half AS
    WITH tokens AS (
        SELECT rowid AS sentence, unnest(words) AS word, generate_subscripts(words, 1) AS place FROM sentences),
    windows AS (
        SELECT id, [lead(id, 1) OVER w, lead(id, 2) OVER w, lead(id, 3) OVER w,
            lead(id, 4) OVER w, lead(id, 5) OVER w] AS next
        FROM tokens JOIN vocabulary USING (word) WINDOW w AS (PARTITION BY sentence ORDER BY place))
    SELECT least(id, other) AS a, greatest(id, other) AS b, count(*) AS count
    FROM (SELECT id, unnest(next) AS other FROM windows) WHERE other IS NOT NULL GROUP BY ALL;

    CREATE VIEW pairs AS
    SELECT a, b, if(a = b, 2 * count, count) AS count FROM half UNION ALL SELECT b, a, count FROM half WHERE a <> b;

    CREATE TABLE totals AS
    SELECT id, word, total, sum(total ** 0.75) OVER () / total ** 0.75 AS rarity
    FROM (SELECT a AS id, sum(count)::DOUBLE AS total FROM pairs GROUP BY a) JOIN vocabulary USING (id);

    COPY (SELECT w.word, c.word AS context, count, greatest(0, log2(count / w.total * c.rarity))::FLOAT AS ppmi
    FROM pairs JOIN totals w ON w.id = a JOIN totals c ON c.id = b) TO 'duckdb_pmi.parquet'"""
)
