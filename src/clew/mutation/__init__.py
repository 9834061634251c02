"""Try small changes to the code, in memory, and see which tests notice. This package is not public.

    for change in Source("shop.py", text).mutations(8):  # on `if count > 100:`, `False`, `True`, `>=`, `<=` and `101`
        lab.broken_by(change, tests, is_cold=False)      # the first test that fails with it

`operators` proposes the `changes`, and `loading` puts them into effect. A `lab` hands `trials` to `processes`, which
the `system` confines. `fixes` looks for changes that make a failing test pass, and `survivors` for those that no test
notices, after a `survey` of the suite and of each change's `infection`.

A subprocess of a trial needs only `loading`, so nothing is imported here.
"""
