"""k-prototypes, for rows of numbers, categories and a direction."""
