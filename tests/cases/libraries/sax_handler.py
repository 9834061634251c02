import xml.sax
class Names(xml.sax.ContentHandler):
    def __init__(self):
        self.names = []
    def startElement(self, name, attributes):
        self.names.append(name + attributes["n"])  # in
handler = Names()
text = b"<a n='1'/>"  # in
xml.sax.parseString(text, handler)  # in
result = handler.names  # in
