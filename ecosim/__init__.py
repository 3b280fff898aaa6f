"""An entity-component-system simulator of evolution.

The public API is this package, `ecosim.kernels`, `ecosim.genetics` and `ecosim.mazes`.
"""

# The exported names are listed in api.py, and loaded when the first of them is used. Nothing is imported before that,
# since `python -m ecosim` runs this file before __main__.py can prepare for Ctrl-C or take the user's folder off the
# path.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ecosim.api import *  # noqa: F403
    from ecosim.api import __version__ as __version__
else:

    def _load_api() -> None:
        import importlib

        api = importlib.import_module("ecosim.api")
        globals().update({name: getattr(api, name) for name in api.__all__}, __all__=api.__all__)

    def __getattr__(name: str) -> object:
        _load_api()
        if name not in globals():
            raise AttributeError(f"module 'ecosim' has no attribute '{name}'")
        return globals()[name]

    def __dir__() -> list[str]:
        _load_api()
        return list(globals())
