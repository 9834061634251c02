import ipaddress
prefix = 2  # in
network = ipaddress.ip_network("10.0.0.0/24")  # in
spare = ipaddress.ip_network("10.1.0.0/24")  # out
result = list(network.subnets(prefix))[1]  # in
