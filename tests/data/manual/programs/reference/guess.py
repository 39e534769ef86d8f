import random


def get_level():
    while (level := input("Level: ")) not in ("1", "2", "3"):
        pass
    return int(level)


if __name__ == "__main__":
    secret = random.randint(1, 100)
    while (guess := int(input("Guess: "))) != secret:
        print("Too low" if guess < secret else "Too high")
    print("Correct")
