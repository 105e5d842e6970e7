"""Ways to find the matches on one shelf of items. `planner.py` chooses among them."""
