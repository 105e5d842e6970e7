"""Ways to measure the distance of candidate pairs. `verify.py` chooses among them."""
