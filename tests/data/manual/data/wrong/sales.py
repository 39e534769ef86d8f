def mean_prices(sales):
    return sales.groupby("town")["price"].sum()
