"""Turn a log line into its time, its template and its variables."""
