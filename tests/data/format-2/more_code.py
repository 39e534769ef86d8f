

def count_down(start):
    print(*range(start, 0, -1))
