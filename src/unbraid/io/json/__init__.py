"""JSON: one object to a line, or a document that lists them."""
