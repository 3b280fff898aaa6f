"""These plugins are the rules of ecosystems, in which organisms sense, move, feed, hunt, mate and die."""
