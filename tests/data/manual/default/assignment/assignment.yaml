submit: [task.py]
checks:
  - {name: Doubles, points: 1, visibility: visible, call: double(2)}
