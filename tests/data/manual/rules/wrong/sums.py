def total(items):
    return sum(items)


def has_duplicate(items):
    return len(set(items)) < len(items)
