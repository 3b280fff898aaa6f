"""The kinds of gene. Each module has a kind's keys in a world file, and how it is drawn, inherited and expressed.

Every gene has a column `genome.NAME` with its trait, which is what fields, systems and charts see. If more is inherited
than the trait shows, that is in a second column, which `dna_column` names.
"""
