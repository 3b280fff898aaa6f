"""The entity-component-system core: entities stored in columns, and the systems that run on them.

It knows no plugin.
"""
