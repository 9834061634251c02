"""A fixed amount of work on a list of any size, timed from within. big_list.py SIZE"""

import sys
import time

big = list(range(int(sys.argv[1])))
result = 0
start = time.process_time()
for number in range(300_000):
    big.append(number)
    result += len(big) + big[0]
print(time.process_time() - start)
