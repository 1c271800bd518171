"""Styled lines of text, and the shapes that are made of them."""
