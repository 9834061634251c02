from html.parser import HTMLParser
class Links(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found = []
    def handle_starttag(self, tag, attributes):
        self.found.append(dict(attributes)["href"])  # in
parser = Links()
parser.feed("<a hre")  # in
parser.feed("f='/x'>")  # in
result = parser.found  # in
