"""What changes a task before a method answers it. `stages.py` lists the passes."""
