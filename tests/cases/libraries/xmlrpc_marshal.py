import xmlrpc.client
values = [1]  # in
values.append({"k": "v"})  # in
result = xmlrpc.client.loads(xmlrpc.client.dumps((values,), "call"))  # in
