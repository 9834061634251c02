"""Reading a stream moves it on, and asking where it is does not."""
import io
s = io.StringIO("a\nb\nc\n")  # in
next(s)  # in
s.readline()  # in
s.tell()  # out
s.getvalue()  # out
result = [l for l in s]  # in
