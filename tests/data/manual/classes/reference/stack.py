class Bag(list):
    def add(self, item):
        self.append(item)

    def pick(self):
        return self.pop()


class Node:
    def __init__(self, value, next):
        self.value, self.next = value, next


def from_items(items):
    return Node(items[0], from_items(items[1:])) if items else None


