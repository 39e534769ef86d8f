title: A module that imports pandas
submit: [solution.py]
packages: [pandas]
checks:
  - {name: Mean 1, points: 1, examples: ">>> mean([1, 3])\n2.0"}
  - {name: Mean 2, points: 1, examples: ">>> mean([2, 4])\n3.0"}
  - {name: Mean 3, points: 1, examples: ">>> mean([3, 5])\n4.0"}
  - {name: Mean 4, points: 1, examples: ">>> mean([4, 6])\n5.0"}
  - {name: Mean 5, points: 1, examples: ">>> mean([5, 7])\n6.0"}
  - {name: Mean 6, points: 1, examples: ">>> mean([6, 8])\n7.0"}
  - {name: Mean 7, points: 1, examples: ">>> mean([7, 9])\n8.0"}
  - {name: Mean 8, points: 1, examples: ">>> mean([8, 10])\n9.0"}
  - {name: Mean 9, points: 1, examples: ">>> mean([9, 11])\n10.0"}
  - {name: Mean 10, points: 1, examples: ">>> mean([10, 12])\n11.0"}
