from bs4 import BeautifulSoup
soup = BeautifulSoup("<p><b>x</b><i>y</i></p>", "html.parser")  # in
soup.b.string = "z"  # in
soup.i.decompose()  # in
result = str(soup)  # in
