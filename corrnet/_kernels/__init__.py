"""Private: the compiled loops, and the arrays that they work on. Only models have their own."""
