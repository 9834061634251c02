import jinja2

pages = {
    "base": "<h1>{% block title %}{% endblock %}</h1>{% macro m(x=2) %}{{ x * 3 }}{% endmacro %}{{ m() }}",
    "page": "{% extends 'base' %}{% block title %}{{ name|title|center(12) }}{% endblock %}",
    "loop": "{% for n in items if n is odd %}{{ loop.index }}:{{ n|filesizeformat }}{{ loop.last }}{% endfor %}",
}
environment = jinja2.Environment(loader=jinja2.DictLoader(pages), autoescape=True)
result_page = environment.get_template("page").render(name="a <b>")
result_loop = environment.get_template("loop").render(items=[1, 2, 3001, 5_000_001])
result_filters = environment.from_string("{{ t|truncate(9) }}{{ t|indent(first=true) }}{{ d|tojson }}").render(
    t="one two three four", d={"b": "<", "a": 1}
)
