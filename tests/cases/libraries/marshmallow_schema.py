from marshmallow import Schema, fields, post_load
class Order(Schema):
    count = fields.Int(load_default=3)  # in
    name = fields.Str(data_key="n")  # in
    @post_load
    def label(self, data, **options):
        return data["name"] * data["count"]  # in
result = Order().load({"n": "ab"})  # in
