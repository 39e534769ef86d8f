def capped(mark):
    return min(mark, 100)
