import configparser
config = configparser.ConfigParser()  # in
config["DEFAULT"]["root"] = "/srv"  # in
config.add_section("app")  # in
config.set("app", "logs", "%(root)s/logs")  # in
other = configparser.ConfigParser()  # out
result = config["app"]["logs"]  # in
