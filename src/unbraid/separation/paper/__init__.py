"""The algorithms of Stefanov, Atallah and Szpankowski, one module per section.

They are references to measure the default against. docs/paper.md lists the corrections made.
"""
