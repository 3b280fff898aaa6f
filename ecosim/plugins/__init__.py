"""The mechanics that come with ecosim. Each uses only the public API, so a mod could replace it."""
