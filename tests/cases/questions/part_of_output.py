"""One number in the middle of what is printed."""
net = 10 + len("ab")  # in
tax = net * 0.2  # in
name = "ann".title()  # out
points = net * 3  # out
lines = [f"Customer: {name}"]
lines.append("Tax: %.2f" % tax)  # in
lines.append("Points: {}".format(points))  # out
print("\n".join(lines))  # in
