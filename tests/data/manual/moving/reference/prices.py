def place(price, prices):
    """Return how many of the sorted prices are below price."""
    return sum(p < price for p in prices)
