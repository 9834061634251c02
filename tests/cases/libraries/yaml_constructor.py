import yaml
class Loader(yaml.SafeLoader):
    pass
def upper(loader, node):
    return loader.construct_scalar(node).upper()  # in
Loader.add_constructor("!up", upper)  # in
text = "a: !up hi"  # in
result = yaml.load(text, Loader)["a"]  # in
