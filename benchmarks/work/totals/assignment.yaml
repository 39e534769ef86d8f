title: A program
submit: [solution.py]
checks:
  - name: Adds the numbers
    points: 10
    program: solution.py
    cases: 50
    given:
      numbers: lists(integers(-999, 999), min_size=1, max_size=8)
    stdin: "[len(numbers), *numbers]"
