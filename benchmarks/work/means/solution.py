import pandas as pd


def mean(numbers):
    return float(pd.Series(numbers).mean())
