from words import initials


def test_two_names():
    assert initials("Alan Turing") == "AT"
