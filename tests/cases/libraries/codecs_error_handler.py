import codecs
def mark(error):
    return "<?>", error.end  # in
codecs.register_error("mark_it", mark)  # in
result = "caf\xe9".encode("ascii", "mark_it")  # in
