"""Readers and writers, one module per file format. Start at `formats.open_table` and `writers`."""
