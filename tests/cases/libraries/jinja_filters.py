import jinja2
environment = jinja2.Environment(loader=jinja2.DictLoader({
    "base": "[{% block b %}{% endblock %}]",  # in
    "page": "{% extends 'base' %}{% block b %}{{ n|twice }}{{ unit }}{% endblock %}",  # in
}))
environment.filters["twice"] = lambda n: n * 2  # in
environment.globals["unit"] = "kg"  # in
spare = 5 + 1  # out
result = environment.get_template("page").render(n=4, spare=spare)  # in
