"""The numbers behind the plots. Each works through a frame in slices."""
