"""Pretrained `transformers` models, behind the protocol of our own Transformer."""
