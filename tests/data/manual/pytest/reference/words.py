def initials_are_right(name):
    return initials(name).isupper()


