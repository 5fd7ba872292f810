"""The search for faster schedules, and the records of what it has found."""
