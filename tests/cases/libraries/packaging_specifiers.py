from packaging.specifiers import SpecifierSet
wanted = SpecifierSet(">=1.0")  # in
wanted &= "<2"  # in
versions = ["0.9", "1.5"]  # in
versions.append("2.1")  # in
result = list(wanted.filter(versions))  # in
