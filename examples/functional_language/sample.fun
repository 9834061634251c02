# Closures
compose f g = \x -> f (g x);
add a b = a + b;

# Mutual recursion among `where` bindings
parity n = (even n, odd n) where {
    even k = if k == 0 then True else odd (k - 1);
    odd k = if k == 0 then False else even (k - 1)
};

# Tuple parameters
slope ((x0, y0), (x1, y1)) = rise / run where {
    rise = y1 - y0;
    run = x1 - x0
};

answer = compose (add 2) abs (0 - 40);
