import datetime

from dateutil import easter, parser, relativedelta, rrule

start = datetime.datetime(2020, 1, 31, 9)
result_parsed = [str(parser.parse(each, default=start)) for each in ("3 Feb 2021 4:05pm +0130", "20210203T100507.5")]
result_iso = str(parser.isoparse("2020-W05-3T10:20:30.45-02:30"))
result_moved = str(start + relativedelta.relativedelta(months=13, weeks=1, hours=50, weekday=relativedelta.FR(2)))
result_rule = [str(each) for each in rrule.rrulestr("FREQ=MONTHLY;COUNT=3;BYDAY=-1MO", dtstart=start)]
result_easter = [str(easter.easter(year, method)) for year in (1999, 2024) for method in (1, 2, 3)]
