"""DuckDB: the tables and views, their migrations, and the batch writer."""
