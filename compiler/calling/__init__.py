"""Calls to compiled programs: each is checked, given a variant, and launched."""
