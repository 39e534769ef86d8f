optional: [total.py, guess.py]
