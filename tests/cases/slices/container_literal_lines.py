"""Each line of a long literal is apart from the others."""
port = 80  # in
config = {
    "host": "example",  # out
    "port": port,  # in
    "debug": False,  # out
}
sizes = (
    1,  # in
    2,  # in
)
result = config["port"] + sum(sizes)  # in
