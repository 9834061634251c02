import sqlalchemy as sa
engine = sa.create_engine("sqlite://")
@sa.event.listens_for(engine, "connect")  # in
def add_function(connection, record):
    connection.create_function("triple", 1, lambda n: n * 3)  # in
with engine.connect() as connection:
    amount = 4  # in
    result = connection.execute(sa.text("select triple(:n)"), {"n": amount}).scalar()  # in
