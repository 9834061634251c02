"""Seeding forgets earlier draws, and each draw moves the generator on."""
import random
random.seed(1)  # out
random.random()  # out
random.seed(5)  # in
random.random()  # in
names = ["a", "b", "c"]  # in
names.append("d")  # in
result = random.sample(names, 3)  # in
random.shuffle(names)  # out
