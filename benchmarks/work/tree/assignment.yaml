title: A search tree
submit: [solution.py]
checks:
  - name: The tree behaves
    points: 10
    object: Tree()
    steps:
      - it.insert(key)
      - it.delete(key)
      - key in it
      - it.minimum()
    observe: [len(it), it.keys()]
    given:
      key: integers()
