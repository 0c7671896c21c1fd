"""Prove that nothing a function reads has changed, or else say that it cannot be proved.

Start with `watch`. The `monitor` tells it which code runs, and `origins` whose code that is. The
`names` in that code lead to objects, `reach` copies each as its class allows (see `kinds`), and a
`snapshot` keeps and compares the copies, but for those that are `announcing` their own changes.
`checksum` and `chance` notice the state that no copy shows.
"""
