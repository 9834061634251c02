from lxml import etree
root = etree.fromstring("<a><b/></a>")  # in
root[0].text = "hi"  # in
etree.SubElement(root[0], "c").set("n", "1")  # in
result = etree.tostring(root)  # in
