"""Carrying tags from a text over to its translation, whatever format they came from."""
