"""A getter finds an attribute in the class as well as in the instance."""
import operator
class Job:
    rank = 5  # in
late = Job()  # in
early = Job()  # in
early.rank = 7  # in
result = [job is late for job in sorted([early, late], key=operator.attrgetter("rank"))]  # in
