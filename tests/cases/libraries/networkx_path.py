import networkx
graph = networkx.Graph()
graph.add_edge("a", "b", weight=1)  # in
graph.add_edge("b", "c", weight=5)
graph["b"]["c"]["weight"] = 2  # in
spare = networkx.path_graph(3)  # out
result = networkx.shortest_path_length(graph, "a", "c", weight="weight")  # in
