"""Metrics, significance and human review."""
