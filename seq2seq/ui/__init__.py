"""The page. It keeps nothing about a visitor: each request carries the whole view that it asks for."""
