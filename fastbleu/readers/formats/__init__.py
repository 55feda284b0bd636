"""One file for each format, which turns a shard into batches of columns."""
