import networkx

graph, result = networkx.Graph(), 0
for i in range(100_000):
    graph.add_edge(i, i // 2, weight=i)
    result += graph[i][i // 2]["weight"]
