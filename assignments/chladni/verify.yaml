wrong:
  - name: Leaves the absolute value out of membrane
    edits:
      - replace: "abs(sin(m * pi * x) * sin(n * pi * y))"
        with: "sin(m * pi * x) * sin(n * pi * y)"
    loses:
      - The handout's fields
      - membrane follows its formula
      - Steps follow the kick and the field
      - agitation is the mean of the field

  - name: Stops at the far edge and doesn't reflect
    edits:
      - replace: "return 2.0 - v"
        with: "return 1.0"
    loses: [bounce reflects at both edges, Steps follow the kick and the field]

  - name: Takes seed 0 for no seed
    edits:
      - replace: "random.Random(seed)"
        with: "random.Random(seed) if seed else random.Random()"
    loses: [A seed says where the grains start]

  - name: Seeds the shared generator
    edits:
      - replace: "self.rng = random.Random(seed)"
        with: "random.seed(seed); self.rng = random"
    loses: [Each plate has its own generator]

  - name: Reads the field again after moving x
    edits:
      - replace: "grain.y + uniform(-kick, kick) * strength"
        with: "grain.y + uniform(-kick, kick) * field(grain.x, grain.y, mode)"
    loses:
      - One step moves each grain
      - Steps follow the kick and the field
      - A step reads the field once under each grain
      - The program prints the picture and the agitation

  - name: Kicks without regard to the field
    edits:
      - replace: "strength = field(grain.x, grain.y, mode)"
        with: "strength = 1"
    loses:
      - One step moves each grain
      - Steps follow the kick and the field
      - A step reads the field once under each grain
      - Each plate has its own generator
      - A long run draws the figure
      - The program prints the picture and the agitation

  - name: Measures agitation with amplitude on every plate
    edits:
      - replace: "sum(self.field("
        with: "sum(amplitude("
    loses: [agitation is the mean of the field]

  - name: Has no column for a grain at 1.0
    edits:
      - replace: "min(int(grain.x * width), width - 1)"
        with: "int(grain.x * width)"
    loses: [The handout's picture, render counts and shades the grains]

  - name: Strips both ends of a line
    edits:
      - replace: "line.rstrip()"
        with: "line.strip()"
    loses:
      - The handout's picture
      - render counts and shades the grains
      - The program prints the picture and the agitation

dismissed:
  - mutant: "chladni.bounce: v < 0.0 -> v <= 0.0"
    reason: 0 is its own reflection.
  - mutant: "chladni.bounce: v > 1.0 -> v >= 1.0"
    reason: 1 is its own reflection.
