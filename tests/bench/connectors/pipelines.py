"""The connector workloads in Pathway. Arguments: `kafka BROKERS`, or `postgres URL FILE`."""

import sys
from urllib.parse import urlparse

import pathway as pw


def kafka(brokers: str) -> None:
    producer = {"bootstrap.servers": brokers, "linger.ms": "1"}
    consumer = {
        "bootstrap.servers": brokers,
        "group.id": "pathway",
        "auto.offset.reset": "earliest",
        "fetch.wait.max.ms": "1",
        "fetch.queue.backoff.ms": "5",
    }
    schema = pw.schema_from_types(word=str)
    words = pw.io.kafka.read(consumer, "words", schema=schema, format="json", autocommit_duration_ms=100)
    counts = words.groupby(pw.this.word).reduce(pw.this.word, count=pw.reducers.count())
    pw.io.kafka.write(counts, producer, "counts", format="json")


def postgres(url: str, file: str) -> None:
    parts = urlparse(url)
    server = {
        "host": parts.hostname,
        "port": str(parts.port),
        "user": parts.username,
        "password": parts.password,
        "dbname": parts.path[1:],
        "sslmode": "disable",
    }
    schema = pw.schema_from_types(key=int, amount=int)
    sales = pw.io.csv.read(file, schema=schema, mode="static", autocommit_duration_ms=None)
    totals = sales.groupby(pw.this.key).reduce(pw.this.key, total=pw.reducers.sum(pw.this.amount))
    pw.io.postgres.write(totals, server, "totals", output_table_type="snapshot", primary_key=[totals.key])


if sys.argv[1] == "kafka":
    kafka(sys.argv[2])
else:
    postgres(sys.argv[2], sys.argv[3])
pw.run(monitoring_level=pw.MonitoringLevel.NONE)
