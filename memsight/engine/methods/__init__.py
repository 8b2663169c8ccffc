"""The ways of answering a task. `stages.py` lists them, and none calls another."""
