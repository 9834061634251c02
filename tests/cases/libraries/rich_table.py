import io
from rich.console import Console
from rich.table import Table
table = Table(box=None)
table.add_column("name")  # in
table.add_row("ann" + "e")  # in
spare = Table()  # out
console = Console(file=io.StringIO(), width=30)
console.print(table)  # in
result = console.file.getvalue()  # in
