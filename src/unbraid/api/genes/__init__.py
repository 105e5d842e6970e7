"""`GeneFinder`, and the DNA that it reads."""
