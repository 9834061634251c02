"""Formatting with a defaultdict adds to it."""
import collections
counts = collections.defaultdict(int)
"%(a)s" % counts  # in
"{b}".format_map(counts)  # in
result = len(counts)  # in
