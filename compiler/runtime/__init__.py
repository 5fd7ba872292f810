"""Loading artifacts, checking and binding arrays, and launching. Nothing here imports xDSL."""
