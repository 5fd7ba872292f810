"""kopt's dialects, and the reading, checking and printing of whole modules."""
