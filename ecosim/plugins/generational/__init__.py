"""These plugins are genetic algorithms: the loop over generations, and the tasks on which genomes are tried."""
