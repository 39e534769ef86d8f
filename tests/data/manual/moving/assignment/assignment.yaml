submit: [prices.py]
requires:
  - place(price, prices)
