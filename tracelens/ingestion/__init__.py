"""From inputs to the database: cut them into shards, judge those on all cores, and store the batches."""
