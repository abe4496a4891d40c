"""How a product's parts relate, and the trees in which they are put together."""
