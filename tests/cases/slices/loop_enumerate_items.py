"""A pair from enumerate depends on its own item, as the list is by then."""
prices = [1, 2]  # in
prices[0] = 10  # out
start = 5  # in
for number, price in enumerate(prices, start):  # in
    if len(prices) < 3:  # in
        prices.append(30)  # in
    last = number * price  # in
result = last  # in
