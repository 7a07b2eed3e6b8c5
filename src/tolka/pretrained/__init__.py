"""Pretrained models: finding one, giving it new languages and letters, and converting it."""
