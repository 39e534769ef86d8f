import csv
import inspect
import io
import os
import random
import sys
from collections import Counter, OrderedDict, UserDict, UserString
from concurrent.futures import ThreadPoolExecutor


class Tally(Counter):
    pass


class Words(list):
    pass


class Recent(OrderedDict):
    pass


class Letters(set):
    pass


class Span:
    def __init__(self, *ends):
        self.ends = ends

    def __iter__(self):
        return iter(self.ends)

    def __eq__(self, other):
        return self.ends == tuple(other)


class Half:
    def __init__(self, n):
        self.n = n

    def __float__(self):
        return self.n / 2

    def __eq__(self, other):
        return self.n == 2 * other

    def __lt__(self, other):
        return self.n < 2 * other


def counts(text):
    return Tally(text)


def nested(text):
    return {"words": Words(text.split()), "counts": Words([counts(text)])}


def recent(keys):
    found = Recent.fromkeys(keys, 0)
    found.move_to_end(keys[0])
    return found


def table(pairs):
    return UserDict(pairs)


def span(numbers):
    return Span(min(numbers), max(numbers))


def half(n):
    return Half(n)


def title(text):
    return UserString(text).title()


def letters(text):
    return Letters(text)


def total():
    return sum(map(int, sys.stdin.buffer.read().split()))


def rows():
    assert not sys.stdin.isatty()
    wrapped = io.TextIOWrapper(sys.stdin.buffer, encoding=sys.stdin.encoding)
    return list(csv.reader(wrapped, delimiter=" "))


def echo():
    sys.stdout.buffer.write(next(sys.stdin).upper().encode())


def warn(text):
    print(text, file=sys.stderr)


def count_lines(file):
    if not isinstance(file, io.TextIOBase) or file.closed or not file.readable():
        raise TypeError("not an open text file")
    return sum(1 for _ in file)


def checksum(file):
    space = bytearray(100)
    return sum(space[: file.readinto(space)])


def write_rows(file, rows):
    csv.writer(file, lineterminator="\n").writerows(rows)


def apply(function, items):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(function, items))


def setting(name):
    return os.getenv(name)


def roll():
    return 1 + random.randrange(10**9)


def add_up(n):
    return n * (n + 1) // 2


def attempt(function):
    try:
        return function()
    except LookupError:
        return None


class Store(dict):
    __hash__ = object.__hash__

    def __init__(self):
        self.items = []

    def add(self, item):
        self.items.append(item[:])

    def keep(self, item):
        self.items.append(item)

    def first(self):
        return self.items[0]


def ring(n):
    cells = [[value] for value in range(n)]
    for index, cell in enumerate(cells):
        cell.append(cells[(index + 1) % n])
    return cells[0]


def heap(items):
    return Words(sorted(items))


def shout(text):
    os.write(1, text.encode() + b"\n")
    print(text)


class Alike:
    def __hash__(self):
        return 1


def distinct(n):
    return {Alike() for _ in range(n)}


def call(function):
    return function(*[1 for _ in inspect.signature(function).parameters])
