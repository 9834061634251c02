import optparse
def double(option, text, value, parser):
    parser.values.n = value * 2  # in
parser = optparse.OptionParser()
parser.add_option("-n", type="int", action="callback", callback=double)  # in
values, rest = parser.parse_args(["-n", "4"])  # in
result = values.n  # in
