from xml.dom import minidom
document = minidom.parseString("<a><b/></a>")  # in
node = document.getElementsByTagName("b")[0]  # in
node.setAttribute("n", "1")  # in
node.appendChild(document.createTextNode("hi"))  # in
result = document.toxml()  # in
