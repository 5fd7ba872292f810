"""Each generator draws one kind of program, its inputs and what it must give."""
