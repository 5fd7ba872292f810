"""From a program and options to an artifact. Only a miss in the cache imports xDSL."""
