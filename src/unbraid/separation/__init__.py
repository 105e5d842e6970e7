"""Find the sources of an interleaved stream, and label each event with its own."""
