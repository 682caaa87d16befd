"""Speed, memory and accuracy at sizes too large for the tests. Run `make bench`."""
