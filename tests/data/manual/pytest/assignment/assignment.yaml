optional: [test_mine.py]
