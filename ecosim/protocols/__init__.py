"""The protocols are the plain data and interfaces through which the view knows the engine.

`scene` is what there is to see, `controls` is what a user can do to a live run, and `editing` is what the gallery and
the editor work on.
"""
