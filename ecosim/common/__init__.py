"""Small parts that every layer uses: errors, the checking of settings, safe saving, and the console."""
