"""Strings and dicts: parse log lines, count and index their words. words.py SCALE"""

import sys

SYLLABLES = ["ka", "lo", "mi", "ner", "os", "pu", "qua", "ri", "sel", "tum", "ve", "wy"]
LEVELS = ["info", "warning", "error"]


def lines(count):
    seed = 1
    for number in range(count):
        words = []
        for _ in range(8):
            seed = (seed * 1103515245 + 12345) % 2147483648
            words.append(SYLLABLES[seed % 12] + SYLLABLES[seed // 12 % 12] + SYLLABLES[seed // 144 % 12])
        yield f"{number:06d} {LEVELS[seed % 3].upper()}: {' '.join(words).capitalize()}."


def summarise(count):
    counts, first_seen, by_level = {}, {}, {}
    for line in lines(count):
        head, _, message = line.partition(": ")
        number, level = head.split()
        by_level[level.lower()] = by_level.get(level.lower(), 0) + 1
        for word in message.rstrip(".").lower().split():
            counts[word] = counts.get(word, 0) + 1
            if word not in first_seen:
                first_seen[word] = int(number)
    commonest = sorted(counts, key=lambda word: (-counts[word], word))[:10]
    return [(word, counts[word], first_seen[word]) for word in commonest], by_level


result = summarise(round(200_000 * float(sys.argv[1])))
