from markdown_it import MarkdownIt
def shout(self, tokens, index, options, env):
    return tokens[index].content.upper()  # in
parser = MarkdownIt()
parser.add_render_rule("text", shout)  # in
parser.disable("emphasis")  # in
result = parser.render("a *b*")  # in
