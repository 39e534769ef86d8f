count = int(input())
numbers = [int(input()) for _ in range(count)]
print("Total:", sum(numbers))
print("Largest:", max(numbers))
