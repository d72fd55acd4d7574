"""How names, numbers, conditions and outcomes read, for every export that has words."""
