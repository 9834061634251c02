import pandas

orders = pandas.DataFrame({"item": ["a", "b", "a"], "count": [1, 2, 3]})
prices = pandas.DataFrame({"item": ["a", "b"], "price": [2.5, 4.0]})
lines = orders.merge(prices, on="item")
lines["total"] = lines["count"] * lines["price"]
result = lines.groupby("item")["total"].sum().to_dict()
