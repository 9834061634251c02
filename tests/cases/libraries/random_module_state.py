import random
import statistics
random.seed(4)  # in
random.random()  # in
result = statistics.NormalDist(1, 2).samples(2)  # in
