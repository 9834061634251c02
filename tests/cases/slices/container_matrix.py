"""Cells of a matrix are apart."""
grid = [[0] * 3 for _ in range(3)]  # in
grid[1][2] = 5  # in
grid[2][1] = 6  # out
grid[1][0] = 7  # out
grid[0], grid[1] = grid[1], grid[0]  # in
result = grid[0][2]  # in
