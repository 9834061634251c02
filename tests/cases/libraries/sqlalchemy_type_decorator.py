import sqlalchemy as sa
class Cents(sa.TypeDecorator):
    impl, cache_ok = sa.Integer, True
    def process_bind_param(self, value, dialect):
        return value * 100  # in
    def process_result_value(self, value, dialect):
        return value + 1  # in
table = sa.Table("t", sa.MetaData(), sa.Column("n", Cents))
with sa.create_engine("sqlite://").begin() as connection:
    table.create(connection)
    connection.execute(table.insert(), [{"n": 2}])  # in
    result = connection.execute(table.select()).one().n  # in
