import graphlib
sorter = graphlib.TopologicalSorter()
sorter.add("b", "a")  # in
sorter.add("c", "b")  # in
result = list(sorter.static_order())  # in
