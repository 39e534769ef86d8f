"""The engine under `call`, `object` and `examples`.

A *trial* is a list of steps that share their variables. A `call` is many trials of one step,
`examples` is one trial of many steps, and `object` is many trials of many steps. Each kind says how
its keys become trials and how a trial is shown. Running and judging are the same for all.
"""
