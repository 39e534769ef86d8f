import matplotlib.pyplot as plt


def plot_sales(towns, sales):
    plt.bar(towns, sorted(sales))
    plt.title("Sales")
