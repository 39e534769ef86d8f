import itertools
import random


def mean(values):
    if not values:
        raise ValueError("There are no values.")
    return sum(values) / len(values)


def mode(values):
    return max(values, key=values.count)


def pick_two(values):
    return values[:2]


def squares():
    return (n * n for n in itertools.count())


def roll():
    return random.randint(1, 6)


def notify(names, send):
    for name in names:
        send(f"Hello, {name}")


