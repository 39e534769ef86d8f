age = int(input("How old are you? "))
print("Price:", 5 if age <= 18 else 9)
