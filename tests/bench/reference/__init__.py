"""The workloads in DuckDB's SQL, over tables named as their files are."""
