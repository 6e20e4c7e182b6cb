"""The network: tensors in, tensors out.

Shapes are written with B (rows of a batch), S (source tokens), T (target tokens),
E (embedding size), H (hidden size) and V (target vocabulary).
"""
