from xml.etree import ElementTree

root, result = ElementTree.Element("root"), 0
for i in range(300_000):
    ElementTree.SubElement(root, "item", n=str(i))
    result += int(root[i].get("n"))
