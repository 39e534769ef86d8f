
  - name: A tally keeps count
    points: 2
    visibility: visible
    object: Tally()
    steps: [it.add(amount)]
    given: {amount: "integers(100, 999)"}
    cases: 5

  - name: Counts down aloud
    points: 1
    visibility: visible
    given: {start: "integers(1, 50)"}
    cases: 5
    call: count_down(start)
