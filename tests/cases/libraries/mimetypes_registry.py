import mimetypes
mimetypes.add_type("text/x-shop", ".shop")  # in
result = mimetypes.guess_type("a.shop")[0]  # in
