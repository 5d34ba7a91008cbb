"""Reading and writing the two kinds of file."""
