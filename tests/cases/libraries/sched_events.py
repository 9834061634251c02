import sched
now = [0]
seen = []  # in
planner = sched.scheduler(lambda: now[0], lambda delay: now.append(now.pop() + delay))
planner.enter(2, 1, seen.append, ("late",))  # in
planner.enter(1, 1, seen.append, ("early",))  # in
planner.run()  # in
result = seen[0] + seen[1]  # in
