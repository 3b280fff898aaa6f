"""These plugins make the textbook worlds, and measure the genetic variety of any world."""
