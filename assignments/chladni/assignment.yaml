title: Chladni figures
submit: [chladni.py]
provided: [shake.py]
requires:
  - amplitude(x, y, mode)
  - membrane(x, y, mode)
  - bounce(v)
  - Plate(grains, mode, seed=None, field=amplitude)
  - Plate.step(kick)
  - Plate.agitation()
  - Plate.render(width, height)
marked_by_staff:
  - {name: Why every figure has the main diagonal, points: 3}
  - {name: "Why mode (2, 2) freezes", points: 3}
  - {name: Why the membrane's lines are straight, points: 3}
  - {name: Why a middle kick works, points: 3}
  - {name: Why the small and the large kick both fail, points: 3}

checks:
  - part: 1. Two fields
    points: 15
    checks:
      - name: The handout's fields
        points: 3
        visibility: visible
        examples: |
          >>> amplitude(0.0, 1.0, (2, 3))
          2.0
          >>> membrane(0.25, 0.5, (2, 3))
          1.0
          >>> amplitude(0.3, 0.8, (2, 2)), amplitude(0.3, 0.3, (1, 4))
          (0.0, 0.0)

      - name: amplitude follows its formula
        points: 7
        given: &point
          x: coordinates()
          y: coordinates()
          mode: modes() | just((2, 2))
        cases: 100
        call: amplitude(x, y, mode)
        tolerance: &close {relative: 1e-9, absolute: 1e-9}

      - name: membrane follows its formula
        points: 5
        given: *point
        cases: 100
        call: membrane(x, y, mode)
        tolerance: *close

  - part: 2. The edges
    points: 5
    checks:
      - name: bounce reflects at both edges
        points: 5
        visibility: visible
        given:
          v: sampled_from([k / 16 for k in range(-16, 33)])
        call: bounce(v)

  - part: 3. Scattering the sand
    points: 12
    checks:
      - name: A seed says where the grains start
        points: 9
        visibility: visible
        given: &plate
          count: integers(1, 4)
          mode: modes()
          seed: integers(1, 99)
        cases: 30
        also:
          - {count: 1, mode: "(2, 3)", seed: 0}
        call: shaken(Plate, count, mode, seed, [])
        hint: Draw x and then y for one grain, before the next grain. 0 is a seed too.

      - name: Plates with no seed differ
        points: 3
        call: unseeded(Plate)
        holds: result[0] != result[1]

  - part: 4. Shaking
    points: 33
    checks:
      - name: One step moves each grain
        points: 6
        visibility: visible
        given: *plate
        cases: 30
        call: shaken(Plate, count, mode, seed, [None])
        tolerance: *close
        hint: Read the field once, before the grain moves. Then draw for x, and then for y.

      - name: Steps follow the kick and the field
        points: 7
        given:
          count: integers(1, 8)
          mode: modes() | just((2, 2))
          seed: integers(1, 99)
          kicks: lists(sampled_from([0.5, 0.25, 0.005, 0.0]), min_size=1, max_size=3)
          on_membrane: booleans()
        cases: 150
        call: shaken(Plate, count, mode, seed, kicks, membrane if on_membrane else None)
        tolerance: &near {relative: 1e-7, absolute: 1e-7}
        hint: Use the plate's own field, and bounce both x and y.

      - name: A step reads the field once under each grain
        points: 3
        given: *plate
        cases: 10
        call: field_calls(Plate, count, mode, seed)
        holds: reads_field_once(*result, mode)

      - name: Each plate has its own generator
        points: 4
        object: | # a weak, even field: in a long series no rounding grows and no grain bounces
          Plate(count, mode, seed=seed, field=lambda x, y, mode: 0.001)
        steps: [it.step()]
        observe: ["[(grain.x, grain.y) for grain in it.grains]"]
        given: *plate
        cases: 40
        tolerance: *near
        hint: Keep one random.Random(seed) in the plate, and use it in every step.

      - name: agitation is the mean of the field
        points: 7
        given:
          places: heaps()
          mode: modes()
          on_membrane: booleans()
        cases: 60
        call: agitation_of(Plate, places, mode, membrane if on_membrane else None)
        tolerance: *close
        hint: Use the plate's own field, at the places where the grains lie now.

      - name: A long run draws the figure
        given:
          name: sampled_from(["amplitude", "membrane"])
        call: long_run(Plate, 200, (2, 3), 42, 400, membrane if name == "membrane" else None)
        picture: draw_sand(result)
        timeout: 10
        holds:
          - stays_on_plate(result, 200)
          - {name: The sand settles, points: 3, holds: "has_settled(result, name, (2, 3))"}
          - {name: It is spread along the lines, points: 3, holds: "is_spread(result, name, (2, 3))"}

  - part: 5. The picture
    points: 14
    checks:
      - name: The handout's picture
        points: 3
        visibility: visible
        call: picture_of(Plate, [(0.3, 0.0), (0.3, 0.0), (1.0, 1.0)], (4, 3))
        picture: side_by_side(expected, result)

      - name: render counts and shades the grains
        points: 11
        given:
          places: heaps()
          size: tuples(integers(1, 8), integers(1, 6)) | just(())
        cases: 150
        call: picture_of(Plate, places, size)
        picture: side_by_side(expected, result)

  - part: 6. All together
    points: 6
    checks:
      - name: The program prints the picture and the agitation
        points: 6
        visibility: visible
        program: shake.py
        given:
          mode: modes()
          grains: sampled_from([1, 5, 200])
          steps: integers(0, 3)
          seed: integers(1, 99)
        cases: 8
        args: |
          [*mode, grains, steps, seed]
