import os
import random
import sys


def counts(text):
    return {letter: text.count(letter) for letter in text}


def nested(text):
    return {"words": text.split(), "counts": [counts(text)]}


def recent(keys):
    return dict.fromkeys([*keys[1:], keys[0]], 0)


def table(pairs):
    return dict(pairs)


def span(numbers):
    return (min(numbers), max(numbers))


def half(n):
    return n / 2


def title(text):
    return text.title()


def letters(text):
    return set(text)


def total():
    return sum(map(int, sys.stdin.read().split()))


def rows():
    return [line.split() for line in sys.stdin]


def echo():
    print(input().upper())


def warn(text):
    print(text, file=sys.stderr)


def count_lines(file):
    return len(file.readlines())


def checksum(file):
    return sum(file.read())


def write_rows(file, rows):
    file.writelines(",".join(row) + "\n" for row in rows)


def apply(function, items):
    return [function(item) for item in items]


def setting(name):
    return os.environ.get(name)


def roll():
    return random.randint(1, 10**9)


def add_up(n):
    return sum(range(n + 1))


def attempt(function):
    try:
        return function()
    except KeyError:
        return None


class Store:
    def __init__(self):
        self.items = []

    def add(self, item):
        self.items.append(list(item))

    def keep(self, item):
        self.items.append(list(item))

    def first(self):
        return self.items[0]


def ring(n):
    first = last = [0]
    for value in range(1, n):
        last.append([value])
        last = last[1]
    last.append(first)
    return first


def heap(items):
    return sorted(items)


def shout(text):
    print(text)
    print(text)


def distinct(n):
    return set(range(n))


def call(function):
    return function(1)
