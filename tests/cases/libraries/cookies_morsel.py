from http.cookies import SimpleCookie
jar = SimpleCookie()  # in
jar["id"] = "a1"  # in
jar["id"]["max-age"] = 60  # in
unused = SimpleCookie()  # out
result = jar.output()  # in
