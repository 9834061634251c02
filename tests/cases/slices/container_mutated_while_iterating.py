"""A loop sees what is appended during it."""
work = [3]  # in
done = 0  # in
for n in work:  # in
    done += n  # in
    if n > 1:  # in
        work.append(n - 1)  # in
result = done  # in
