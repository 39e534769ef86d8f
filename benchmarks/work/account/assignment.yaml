title: A pytest file
submit: [solution.py]
checks:
  - name: The account
    points: 30
    pytest: tests.py
