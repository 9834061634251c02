from xml.etree import ElementTree
ElementTree.register_namespace("shop", "urn:shop")  # in
root = ElementTree.fromstring("<a xmlns='urn:shop'><b/></a>")  # in
root.find("{urn:shop}b").attrib["n"] = "1"  # in
root[0].text = "t"  # in
result = ElementTree.tostring(root)  # in
