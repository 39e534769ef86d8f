class Tree:
    """A search tree. A node is None, or (left, key, right)."""

    def __init__(self):
        self._root = None

    def insert(self, key):
        self._root = _inserted(self._root, key)

    def delete(self, key):
        self._root = _deleted(self._root, key)

    def minimum(self):
        if self._root is None:
            raise ValueError("the tree is empty")
        return _smallest(self._root)

    def keys(self):
        return _keys(self._root)

    def __len__(self):
        return len(self.keys())

    def __contains__(self, key):
        node = self._root
        while node and node[1] != key:
            node = node[0] if key < node[1] else node[2]
        return node is not None


def _inserted(node, key):
    if node is None:
        return None, key, None
    left, own, right = node
    if key < own:
        return _inserted(left, key), own, right
    if key > own:
        return left, own, _inserted(right, key)
    return node


def _deleted(node, key):
    if node is None:
        return None
    left, own, right = node
    if key < own:
        return _deleted(left, key), own, right
    if key > own:
        return left, own, _deleted(right, key)
    if right is None:
        return left
    successor = _smallest(right)
    return left, successor, _deleted(right, successor)


def _smallest(node):
    return _smallest(node[0]) if node[0] else node[1]


def _keys(node):
    return [*_keys(node[0]), node[1], *_keys(node[2])] if node else []
