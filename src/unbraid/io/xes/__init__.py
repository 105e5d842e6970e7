"""XES, the XML format of process mining."""
