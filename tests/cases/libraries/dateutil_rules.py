import datetime
from dateutil import relativedelta, rrule
start = datetime.datetime(2020, 1, 31)  # in
rules = rrule.rruleset()
rules.rrule(rrule.rrule(rrule.DAILY, count=3, dtstart=start))  # in
rules.exdate(start)  # in
step = relativedelta.relativedelta(months=1)  # in
result = rules[0] + step  # in
