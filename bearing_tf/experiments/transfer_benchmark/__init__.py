"""Compare the field's methods of transfer between any domains.

`tasks` loads the domains and splits them, `methods` and `backbones` hold what is compared, and
`protocol` trains and scores.
"""
