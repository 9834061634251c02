"""A write through any view of an array reaches every other."""
import numpy as np
grid = np.zeros((2, 3))  # in
copy = grid.copy()  # out
row = grid[0]  # in
row += 1  # in
copy[1] = 7  # out
grid.T[2, 1] = 5  # in
np.multiply(row, 3, out=row)  # in
grid.flat[3] = 2  # in
mean = grid.mean()  # out
np.sort(grid)  # out
np.clip(grid, 0, 4, grid)  # in
result = grid.sum()  # in
