"""Optional additions to a summary.

`watch` is for a criterion on a line, and `capture` and `secrets` for the values in a why-chain. For checked coverage,
`assertions` finds what tests verify and `untaken` what a branch passed over.
"""
