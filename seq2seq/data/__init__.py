"""Text and pairs: reading, splitting, tokenizing and batching."""
