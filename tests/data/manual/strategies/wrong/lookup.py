def position(items, wanted):
    return len(items) - 1 - items[::-1].index(wanted)
