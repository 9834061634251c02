from werkzeug.routing import BaseConverter, Map, Rule
class Twice(BaseConverter):
    def to_python(self, value):
        return value * 2  # in
routes = Map(converters={"twice": Twice})  # in
routes.add(Rule("/a/<twice:x>", endpoint="a"))  # in
result = routes.bind("shop.test").match("/a/b")  # in
