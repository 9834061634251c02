import sqlalchemy
from sqlalchemy import orm


class Base(orm.DeclarativeBase):
    pass


class Item(Base):
    __tablename__ = "item"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    price: orm.Mapped[int]


engine = sqlalchemy.create_engine("sqlite://")
Base.metadata.create_all(engine)
with orm.Session(engine) as session:
    session.add_all([Item(price=3), Item(price=8)])
    session.commit()
    result = [item.price for item in session.scalars(sqlalchemy.select(Item).where(Item.price > 5))]
