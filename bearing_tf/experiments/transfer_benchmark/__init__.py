"""Compare the field's methods of transfer between any domains.

`domains` loads the recordings, `tasks` splits them, `methods` and `backbones` hold what is compared, and
`protocol` trains and scores.
"""
