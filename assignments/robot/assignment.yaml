title: Robot
submit: [robot.py]
provided: [robot_world.py]
requires:
  - Coin.interact(robot, room)
  - solve(game, arrived)
  - tour(game)
pictures:
  text: draw(text)
marked_by_staff:
  - {name: How the factory finds Coin, points: 3}
  - {name: Why tour searches again after each meal, points: 3}
  - {name: Why nearest-first isn't the shortest tour, points: 4}

checks:
  - part: 1. A coin
    points: 15
    checks:
      - name: Two moves east collect two coins
        points: 7
        visibility: visible
        call: collected(Coin, "R$$.#", "ee")
        holds: coin_works(result) and same_game(result, expected, "After the moves")

      - name: Each coin is collected once
        points: 8
        given:
          text: mazes(max_side=3, coins=True)
          moves: walks()
        cases: 100
        also:
          - { text: '"R$_"', moves: '"eewwe"' }
        call: collected(Coin, text, moves)
        holds: coin_works(result) and same_game(result, expected, "After the moves")

  - part: 2. The shortest way
    points: 45
    checks:
      - name: The handout's examples of solve
        points: 5
        visibility: visible
        examples: |
          >>> game = GameBuilder("Ra#a_!")
          >>> solve(game, lambda room: isinstance(room.occupant, EndGame))
          'eee'
          >>> solve(game, lambda room: room is game.rooms[0, 3])
          'e'
          >>> solve(game, lambda room: room is game.robot.room)
          ''
          >>> solve(game, lambda room: isinstance(room.occupant, Food)) is None
          True

      - name: solve finds the end or the nearest food
        visibility: visible
        given:
          text: mazes(max_side=5)
          goal: sampled_from("!.")
        cases: 100
        call: searched(solve, text, goal)
        picture: draw_way(text, result)
        holds:
          - name: The way is a shortest one
            points: 10
            holds: is_shortest(result, expected, text, goal)
          - name: The game is left as it was
            points: 5
            holds: only_plans(result)

      - name: solve goes through teleports
        points: 12
        given:
          text: mazes(teleports=True) | large_mazes()
          goal: sampled_from("!.a")
        cases: 120
        call: searched(solve, text, goal)
        holds: is_shortest(result, expected, text, goal)
        picture: draw_way(text, result)
        hint: A move onto a teleport ends in its target_room, and the next move starts there.

      - name: solve goes from where the robot stands to any room
        points: 9
        given:
          text: mazes(max_side=4) | mazes(max_side=4, teleports=True)
          first: walks()
          goal: places(text)
        cases: 150
        call: searched(solve, text, goal, first)
        holds: is_shortest(result, expected, text, goal, first)
        picture: draw_way(text, result, first)

      - name: solve finds coins and walks over them
        points: 4
        given:
          text: mazes(max_side=4, coins=True)
          goal: sampled_from("!$")
        cases: 40
        call: searched_with_coins(Coin, solve, text, goal)
        holds: coin_works(result) and is_shortest(result, expected, text, goal) and only_plans(result)
        picture: draw_way(text, result)

  - part: 3. The tour
    points: 30
    checks:
      - name: The handout's example of tour
        points: 4
        visibility: visible
        examples: |
          >>> game = GameBuilder("._R.!#.")
          >>> tour(game)
          ['e', 'www', 'eeee']
          >>> str(game)
          '____R#.'
        hint: Let solve find the nearest food, and make each leg with game.run, the last one too.

      - name: tour has a leg for each meal and one to the end
        points: 8
        visibility: visible
        given:
          text: tour_mazes(max_side=4)
        cases: 60
        call: toured(tour, text)
        holds: is_tour(result, expected, text)

      - name: tour takes the nearest food each time
        given:
          text: tour_mazes() | large_mazes().filter(can_finish)
        cases: 80
        call: toured(tour, text)
        holds:
          - name: Each leg is a shortest one
            points: 13
            holds: is_tour(result, expected, text) and legs_are_shortest(result, text)
          - name: The robot has made the tour
            points: 5
            holds: same_game(result["after"], expected["after"], "After tour(game)")
