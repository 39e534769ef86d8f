title: Large results
submit: [solution.py]
checks:
  - {name: Wave 1, points: 1, call: "wave(1, 200_000)"}
  - {name: Wave 2, points: 1, call: "wave(2, 200_000)"}
  - {name: Wave 3, points: 1, call: "wave(3, 200_000)"}
  - {name: Wave 4, points: 1, call: "wave(4, 200_000)"}
  - {name: Wave 5, points: 1, call: "wave(5, 200_000)"}
