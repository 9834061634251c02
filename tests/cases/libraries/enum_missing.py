import enum
class Size(enum.Enum):
    SMALL = 1  # in
    LARGE = 9
    @classmethod
    def _missing_(cls, value):
        return cls.SMALL  # in
result = Size(4).value  # in
