import sqlalchemy

engine, result = sqlalchemy.create_engine("sqlite://"), 0
with engine.connect() as connection:
    for i in range(3000):
        result += connection.scalar(sqlalchemy.select(sqlalchemy.literal(i) + 1))
