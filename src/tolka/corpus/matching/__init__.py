"""Parallel n-grams found in the monolingual text of two close languages."""
