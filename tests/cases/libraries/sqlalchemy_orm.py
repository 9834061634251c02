import sqlalchemy as sa
from sqlalchemy import orm
class Base(orm.DeclarativeBase):
    pass
class Item(Base):
    __tablename__ = "item"
    id = sa.Column(sa.Integer, primary_key=True)
    price = sa.Column(sa.Integer, default=5)  # in
    count = sa.Column(sa.Integer)
engine = sa.create_engine("sqlite://")
Base.metadata.create_all(engine)
with orm.Session(engine) as session:
    item = Item(count=2)
    session.add(item)  # in
    item.count += 1  # in
    session.commit()
with orm.Session(engine) as session:
    result = session.scalar(sa.select(sa.func.sum(Item.price * Item.count)))  # in
