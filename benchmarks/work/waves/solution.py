import math


def wave(pitch, count):
    return [math.sin(pitch * step / 1000) for step in range(count)]
