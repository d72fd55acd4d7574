"""Single columns of any type and from any library, and the numbers that they become."""
